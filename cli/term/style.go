package term

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"bobbin.dev/bobbin/timeline"
)

// A Style is the parameters of an SGR sequence.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// IsTerminal reports whether a reader or a writer is one.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Colours says whether output is styled.
type Colours bool

// ColoursFor honours NO_COLOR.
func ColoursFor(w io.Writer) Colours {
	return Colours(IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

// Paint styles text that is already safe.
func (c Colours) Paint(style Style, text string) string {
	if !c || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

var diffStyles = map[timeline.LineKind]Style{
	timeline.LineHeader: Bold, timeline.LineHunk: Cyan, timeline.LineAdded: Green, timeline.LineRemoved: Red,
}

// Diff gives a diff safe and styled.
func (c Colours) Diff(diff string) string {
	var styled strings.Builder
	for kind, line := range timeline.DiffLines(diff) {
		styled.WriteString(c.Paint(diffStyles[kind], strings.TrimSuffix(Text(line), "\n")) + "\n")
	}
	return styled.String()
}

// Table lines cells up as kubectl does.
type Table struct{ w *tabwriter.Writer }

// NewTable starts with a header, if one is given.
func NewTable(w io.Writer, header ...any) Table {
	t := Table{tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)}
	if len(header) > 0 {
		t.Row(header...)
	}
	return t
}

// Row takes untrusted cells.
func (t Table) Row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if texts[i] = Line(fmt.Sprint(cell)); texts[i] == "" {
			texts[i] = "-"
		}
	}
	fmt.Fprintln(t.w, strings.Join(texts, "\t"))
}

// Flush writes the table.
func (t Table) Flush() error { return t.w.Flush() }
