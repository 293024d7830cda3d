package markdown

import "strings"

// The bounds of what is parsed. Unclosed marks cost time by their number times their paragraph's
// length, and a table's short rows are filled up to its widest.
const (
	maxBytes = 64 << 10
	maxScan  = 30_000_000
	maxCells = 20_000
)

func tooCostly(text string) bool {
	if len(text) > maxBytes {
		return true
	}
	var scan, cells, marks, length, lines, columns int
	for line := range strings.Lines(text + "\n\n") {
		if strings.Trim(line, " \t\r\n") == "" {
			scan = scan + marks*length
			cells = cells + columns*lines
			marks = 0
			length = 0
			lines = 0
			columns = 0
			continue
		}
		for _, mark := range []string{"[", "*", "_", "~", "`", ">", "- ", "+ "} {
			marks += strings.Count(line, mark)
		}
		length = length + len(line)
		lines = lines + 1
		columns = max(columns, strings.Count(line, "|"))
	}
	return scan > maxScan || cells > maxCells
}
