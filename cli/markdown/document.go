package markdown

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"bobbin.dev/bobbin/cli/term"
	"bobbin.dev/bobbin/timeline"
)

// Document gives rows as Markdown that holds no HTML and no image, whoever shows it.
func Document(title string, rows []timeline.Row, view term.View) string {
	var document strings.Builder
	document.WriteString("# " + literal(title) + "\n")
	for _, row := range timeline.Nest(rows, view.Collapse) {
		if row.Suppress && !view.Verbose || row.Kind == timeline.KindTurn && (!view.Collapse || len(row.Folds) == 0) {
			continue
		}
		for _, block := range blocks(row) {
			if block != "" {
				document.WriteString("\n" + quote(block, row.Depth))
			}
		}
	}
	return document.String()
}

func blocks(row timeline.Row) []string {
	headline := "**" + literal(row.Label) + "**"
	if row.Kind == timeline.KindPrompt {
		headline = "## " + literal(row.Label)
	}
	if row.Title != "" {
		headline += " " + literal(row.Title)
	}
	if row.Status != timeline.Completed && row.Kind != timeline.KindOutcome {
		row.Note = timeline.JoinNotes(row.Status, row.Note)
	}
	if row.Note != "" {
		headline += " (" + literal(row.Note) + ")"
	}
	if row.Kind == timeline.KindMessage {
		headline = ""
	}
	var steps strings.Builder
	for _, step := range row.Steps {
		steps.WriteString(cmp.Or(map[string]string{"completed": "- [x] "}[step.Status], "- [ ] ") + literal(step.Step) + "\n")
	}
	blocks := []string{headline, prose(row.Detail), fence("", row.Input), prose(row.Text), steps.String()}
	for _, change := range row.Changes {
		blocks = append(blocks, fence("diff", cmp.Or(change.Diff, change.Kind+" "+change.Path)))
	}
	return append(blocks, fence("", row.Output))
}

var punctuation = regexp.MustCompile("[\\\\`*_\\[\\]<>&~|#$]")

func literal(text string) string { return punctuation.ReplaceAllString(term.Line(text), `\$0`) }

var backticks = regexp.MustCompile("`{3,}")

func fence(language, text string) string {
	text = strings.TrimRight(term.Text(text), "\r\n")
	if text == "" {
		return ""
	}
	marks := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		marks = max(marks, run+"`")
	}
	return marks + language + "\n" + text + "\n" + marks
}

func quote(block string, depth int) string {
	var quoted strings.Builder
	for line := range strings.Lines(block) {
		quoted.WriteString(strings.Repeat("> ", depth) + strings.TrimRight(line, "\r\n") + "\n")
	}
	return quoted.String()
}

var (
	// viewer parses GitHub's Markdown, as the programs that show an exported document do.
	viewer = goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser()
	disarm = strings.NewReplacer("<", "&lt;", "![", `!\[`, "]:", `]\:`)
)

// prose puts an agent's Markdown in a block quote. The end of the quote closes any block that the agent left
// open.
func prose(markdown string) string {
	quoted := quote(strings.ReplaceAll(term.Text(strings.TrimSpace(markdown)), "\t", "    "), 1)
	active := tooCostly(markdown)
	if !active {
		context := parser.NewContext()
		root := viewer.Parse(text.NewReader([]byte(quoted)), parser.WithContext(context))
		// A link definition holds for the whole document, and could make an image of another row's text.
		active = len(context.References()) > 0
		_ = ast.Walk(root, func(node ast.Node, _ bool) (ast.WalkStatus, error) {
			active = active || node.Kind() == ast.KindRawHTML || node.Kind() == ast.KindHTMLBlock || node.Kind() == ast.KindImage
			return ast.WalkContinue, nil
		})
	}
	if active {
		return disarm.Replace(quoted)
	}
	return quoted
}
