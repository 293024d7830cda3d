package kit

import (
	"cmp"
	"strings"

	"bobbin.dev/bobbin/protocol"
)

const maxTitleLength = 160

// looks holds, by item type, the label while pending, the label once done, and the glyph.
var looks = map[string][3]string{
	protocol.ItemCommand:         {"Running command", "Ran command", "Terminal"},
	protocol.ItemFileChange:      {"Editing file", "Edited file", "EditFile"},
	protocol.ItemFileRead:        {"Reading file", "Read file", "FileText"},
	protocol.ItemSearch:          {"Searching files", "Searched files", "Search"},
	protocol.ItemWebSearch:       {"Searching the web", "Searched the web", "Globe"},
	protocol.ItemWebFetch:        {"Fetching page", "Fetched page", "Globe"},
	protocol.ItemImageView:       {"Viewing image", "Viewed image", "Eye"},
	protocol.ItemImageGeneration: {"Generating image", "Generated image", "Image"},
	protocol.ItemTool:            {"Running tool", "Ran tool", "Toolbox"},
	protocol.ItemCompaction:      {"Compacting context", "Compacted context", "Archive"},
	protocol.ItemPlanSteps:       {"Updating plan", "Updated plan", "ListTodo"},
	protocol.ItemDelegation:      {"Running subagent", "Ran subagent", "UserRound"},
	protocol.ItemBackgroundTask:  {"Running background task", "Ran background task", "Terminal"},
}

// Present returns the usual presentation of an item. It is nil for text, which needs none, and for
// an extension, which needs its own.
func Present(item protocol.Item) *protocol.Presentation {
	look, ok := looks[item.Type]
	if !ok {
		return nil
	}
	title := cmp.Or(item.Command, item.Query, item.Path, item.URL, item.Tool, item.Label, item.Description, strings.Join(item.Queries, ", "))
	if len(item.Changes) > 0 {
		title = item.Changes[0].Path
	}
	p := protocol.NewPresentation(look[0], look[1], look[2])
	p.Title = Headline(title)
	return p
}

// Headline is the first line of text, cut to fit a title.
func Headline(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	line = strings.TrimSpace(line)
	runes := 0
	for i := range line {
		runes++
		if runes > maxTitleLength {
			return line[:i] + "…"
		}
	}
	return line
}
