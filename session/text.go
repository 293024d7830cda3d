package session

import (
	"strings"
	"unicode/utf8"
)

const (
	maxMessage  = 2000
	maxHeadline = 120
)

// Clip cuts text to at most limit bytes, at a character's edge, and marks the cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	const mark = "…"
	end := max(0, limit-len(mark))
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + mark
}

// headline makes one short line of text.
func headline(text string) string {
	return Clip(strings.Join(strings.Fields(Clip(text, 4*maxHeadline)), " "), maxHeadline)
}
