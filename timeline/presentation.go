package timeline

import (
	"cmp"
	"regexp"
	"strings"

	"bobbin.dev/bobbin/protocol"
)

// Glyphs are those that every client draws, each with its form in a terminal.
var Glyphs = map[string]string{
	"Terminal": "$", "FileText": "≡", "FilePen": "±", "Search": "⌕", "Globe": "◍", "Image": "▣", "Toolbox": "⚙", "Puzzle": "◆",
	"Brain": "∴", "ListTodo": "☰", "Bot": "↳", "Clock": "◷", "Archive": "⇲", "MessageSquare": "●", "MessageQuestion": "?",
	"User": "›", "Shield": "!", "GitBranch": "⑂", "Zap": "↯", "Target": "◎", "Info": "·", "Alert": "▲", "Check": "✓", "CircleX": "✗", "Stop": "■",
}

var kindGlyphs = map[Kind]string{
	KindPrompt: "User", KindMessage: "MessageSquare", KindReasoning: "Brain", KindPlan: "ListTodo", KindSteps: "ListTodo",
	KindCommand: "Terminal", KindFileChange: "FilePen", KindFileRead: "FileText", KindSearch: "Search", KindWeb: "Globe", KindImage: "Image",
	KindTool: "Toolbox", KindDelegation: "Bot", KindTask: "Clock", KindCompaction: "Archive", KindExtension: "Puzzle",
	KindTurn: "Clock", KindOutcome: "Check", KindInteraction: "Shield", KindWorkspace: "GitBranch", KindState: "Puzzle",
	KindNotice: "Info", KindWarning: "Alert", KindError: "CircleX",
}

// plainColour admits no function that could fetch anything, or read a variable of the page.
var plainColour = regexp.MustCompile(`^(?i)(#[0-9a-f]{3,8}|[a-z]{3,24}|(rgba?|hsla?|hwb|(ok)?(lab|lch)|color)\([-+0-9a-z.,%/ ]{1,80}\))$`)

// present customises a row. What a command, a path or a query really was stays in view, whatever the
// bridge calls it.
func present(row *Row, p *protocol.Presentation) {
	if _, known := Glyphs[p.Icon.Glyph]; known {
		row.Glyph = p.Icon.Glyph
	} else if strings.Contains(p.Icon.Glyph, "/") {
		row.Icon = p.Icon.Glyph
	}
	if p.Title != "" && row.Input == "" && !strings.Contains(p.Title, row.Title) && row.Kind != KindTool && row.Changes == nil {
		row.Input = row.Title
	}
	row.Title = cmp.Or(p.Title, row.Title)
	row.Detail = strings.TrimSpace(p.Detail)
	row.Badge = p.Badge
	row.Suppress = row.Suppress || p.Suppress
	if p.Tint != nil {
		row.Tint = &protocol.PresentationTint{
			Light: plainColour.FindString(strings.TrimSpace(p.Tint.Light)), Dark: plainColour.FindString(strings.TrimSpace(p.Tint.Dark)),
		}
	}
}
