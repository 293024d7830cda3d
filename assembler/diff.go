package assembler

import (
	"strings"

	"bobbin.dev/bobbin/protocol"
)

// maxDiffCells bounds the table of a longest common subsequence.
const maxDiffCells = 1_000_000

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// diff returns a change's own diff, or builds one in bb's form: headers and
// changed lines only. Texts are masked first, as a diff pulls lines apart.
func (t *Thread) diff(c protocol.FileChange) string {
	if c.Diff != nil {
		return *c.Diff
	}
	if c.NewText == nil {
		return ""
	}
	path := strings.TrimLeft(strings.ReplaceAll(c.Path, `\`, "/"), "/")
	added := splitLines(t.cfg.Masker.String(*c.NewText))
	var b strings.Builder
	if c.OldText == nil {
		writeLines(&b, '+', added...)
		return "--- /dev/null\n+++ b/" + path + "\n" + b.String()
	}
	writeChanges(&b, splitLines(t.cfg.Masker.String(*c.OldText)), added)
	if b.Len() == 0 {
		return ""
	}
	return "--- a/" + path + "\n+++ b/" + path + "\n" + b.String()
}

func splitLines(text string) []string {
	lines := strings.Split(lineEnds.Replace(text), "\n")
	if last := len(lines) - 1; lines[last] == "" {
		return lines[:last]
	}
	return lines
}

func writeLines(b *strings.Builder, sign byte, lines ...string) {
	for _, line := range lines {
		b.WriteByte(sign)
		b.WriteString(line)
		b.WriteByte('\n')
	}
}

func writeChanges(b *strings.Builder, before, after []string) {
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before = before[1:]
		after = after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before = before[:len(before)-1]
		after = after[:len(after)-1]
	}
	i := 0
	j := 0
	width := len(after) + 1
	if (len(before)+1)*width <= maxDiffCells {
		common := commonLengths(before, after)
		for i < len(before) && j < len(after) {
			switch {
			case before[i] == after[j]:
				i = i + 1
				j = j + 1
			case common[(i+1)*width+j] >= common[i*width+j+1]:
				writeLines(b, '-', before[i])
				i++
			default:
				writeLines(b, '+', after[j])
				j++
			}
		}
	}
	writeLines(b, '-', before[i:]...)
	writeLines(b, '+', after[j:]...)
}

// commonLengths holds, at row i and column j, the length of the longest common
// subsequence of before[i:] and after[j:].
func commonLengths(before, after []string) []uint16 {
	width := len(after) + 1
	common := make([]uint16, (len(before)+1)*width)
	for i := len(before) - 1; i >= 0; i-- {
		for j := len(after) - 1; j >= 0; j-- {
			if at := i*width + j; before[i] == after[j] {
				common[at] = common[at+width+1] + 1
			} else {
				common[at] = max(common[at+width], common[at+1])
			}
		}
	}
	return common
}
