// Package textfile reads text as editors save it: with a byte order mark, as UTF-16 with one, and with
// any system's line ends. Call it once, where the bytes enter a program.
package textfile

import (
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrNotText is Decode's error. Its message has no subject, so callers put the file's name before it.
var ErrNotText = errors.New("is not text in UTF-8, or in UTF-16 with a byte order mark")

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Clean returns the text with LF line ends and no byte order mark. Bytes of another encoding stay as they are.
func Clean(content []byte) string {
	// The UTF-16 decoder replaces what it cannot read, and Nop copies, so there is never an error.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return lineEnds.Replace(string(decoded))
}

// Decode is Clean for text that an agent will read, so it refuses another encoding.
func Decode(content []byte) (string, error) {
	text := Clean(content)
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return "", ErrNotText
	}
	return text, nil
}
