// Package textfile reads text as editors save it: with a byte order mark, as UTF-16 with one, and with
// any system's line ends.
package textfile

import (
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrNotText reads on from a file's name.
var ErrNotText = errors.New("is not text in UTF-8, or in UTF-16 with a byte order mark")

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Clean gives the text with LF line ends and no mark. Bytes of another encoding stay as they are.
func Clean(content []byte) string {
	// Neither decoder fails.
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
