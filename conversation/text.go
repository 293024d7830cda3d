package conversation

import (
	"unicode/utf8"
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
