package conditions

import (
	"strings"
	"unicode"

	"bobbin.dev/bobbin/conversation"
)

// Printable keeps an agent's text from driving the terminal of whoever reads status or Events.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// maxNote keeps an Event's note within what the API server takes.
const maxNote = 1000

// Note makes text fit for an Event.
func Note(text string) string { return conversation.Clip(Printable(text), maxNote) }
