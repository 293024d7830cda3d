// Package term writes rows, tables and untrusted text to a terminal.
package term

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// dangerous reports whether a terminal would act on r, or let it reorder what is around it.
func dangerous(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\n' && r != '\t' || r == 0x7f
	}
	return r <= 0x9f || r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x2069 || r == utf8.RuneError
}

// Text makes control characters visible, except for tabs and line ends. It treats each character
// alone, so a text may be cut anywhere.
func Text(text string) string {
	if !strings.ContainsFunc(text, dangerous) {
		return text
	}
	var safe strings.Builder
	for i, r := range text {
		switch {
		case !dangerous(r), r == utf8.RuneError, strings.HasPrefix(text[i:], "\r\n"):
			safe.WriteRune(r)
		case r < ' ':
			safe.WriteRune('␀' + r)
		default:
			fmt.Fprintf(&safe, `\u%04x`, r)
		}
	}
	return safe.String()
}

// Line escapes text as Text does, and also puts it on one line.
func Line(text string) string {
	return Text(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, strings.TrimSpace(text)))
}

// JSON escapes the control characters that JSON allows bare. The value stays the same.
func JSON(encoded []byte) []byte {
	var safe []byte
	done := 0
	for i := 0; i < len(encoded); i++ {
		// These are the first bytes of all such characters.
		if b := encoded[i]; b != 0x7f && b != 0xc2 && b != 0xe2 {
			continue
		}
		if r, size := utf8.DecodeRune(encoded[i:]); dangerous(r) {
			safe = fmt.Appendf(append(safe, encoded[done:i]...), `\u%04x`, r)
			done = i + size
		}
	}
	if safe == nil {
		return encoded
	}
	return append(safe, encoded[done:]...)
}
