package protocol

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxJSONDepth is how deeply a value inside a delta may nest.
const MaxJSONDepth = 256

// maxSharedLine is the longest line whose decoded strings are slices of it. Strings of a longer one are
// copies, so that an id which is kept cannot pin megabytes.
const maxSharedLine = 4 << 10

// jsonReader reads JSON as JavaScript's JSON.parse does: names may repeat, and invalid UTF-8 is replaced.
// After a syntax error broken is set and every loop over it ends, so callers check once, at the end.
type jsonReader struct {
	decoder jsontext.Decoder
	input   bytes.Buffer
	// source is a copy of the input. Strings are slices of it, which saves an allocation for each.
	source string
	broken bool
}

var likeJavaScript = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func newJSONReader(input []byte) *jsonReader {
	r := &jsonReader{}
	r.reset(input)
	return r
}

func (r *jsonReader) reset(input []byte) {
	r.input = *bytes.NewBuffer(input)
	r.decoder.Reset(&r.input, likeJavaScript...)
	r.source = string(input)
	r.broken = false
}

func (r *jsonReader) peek() jsontext.Kind { return r.decoder.PeekKind() }

func (r *jsonReader) offset() int { return int(r.decoder.InputOffset()) }

// since returns the value that was read from an earlier offset on.
func (r *jsonReader) since(offset int) string {
	return strings.TrimLeft(r.source[offset:r.offset()], ",: \t\r\n")
}

// finished reports whether the input was one whole value.
func (r *jsonReader) finished() bool {
	return !r.broken && strings.TrimLeft(r.source[r.offset():], " \t\r\n") == ""
}

// raw reads any value, and returns it as it was written.
func (r *jsonReader) raw() string {
	value, err := r.decoder.ReadValue()
	if err != nil {
		r.broken = true
		return ""
	}
	return r.source[r.offset()-len(value) : r.offset()]
}

// enter steps into an object or an array, or skips a value of any other type.
func (r *jsonReader) enter(open jsontext.Kind) bool {
	if r.peek() != open {
		r.raw()
		return false
	}
	r.step()
	return true
}

// more reports whether the object or array has a further element, and steps out of it if not.
func (r *jsonReader) more() bool {
	if r.broken {
		return false
	}
	if kind := r.peek(); kind != '}' && kind != ']' {
		return true
	}
	r.step()
	return false
}

func (r *jsonReader) step() {
	if _, err := r.decoder.ReadToken(); err != nil {
		r.broken = true
	}
}

// text reads a member's name, or a value that is known to be a string.
func (r *jsonReader) text() string {
	quoted := r.raw()
	if r.broken {
		return ""
	}
	if strings.IndexByte(quoted, '\\') < 0 && utf8.ValidString(quoted) {
		return quoted[1 : len(quoted)-1]
	}
	// The syntax is checked already. The error only reports what was replaced with U+FFFD.
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
	return string(text)
}

// strictValue turns a raw value into compact JSON that a strict decoder accepts. It returns nil for one
// that nests too deeply.
func strictValue(raw string) jsontext.Value {
	value := jsontext.Value(raw)
	if raw == "" || len(raw) > 2*MaxJSONDepth && len(cutBelow(value, MaxJSONDepth)) != len(raw) {
		return nil
	}
	if value.Format() == nil {
		return value
	}
	return newJSONReader([]byte(raw)).appendStrict(nil)
}

// appendStrict copies a value with its strings made valid, and with the last of the members that share a name.
func (r *jsonReader) appendStrict(b []byte) []byte {
	var parts [][]byte
	switch r.peek() {
	case '"':
		return AppendJSONString(b, r.text())
	case '[':
		r.step()
		for r.more() {
			parts = append(parts, r.appendStrict(nil))
		}
		return append(append(append(b, '['), bytes.Join(parts, []byte(","))...), ']')
	case '{':
		position := map[string]int{}
		r.step()
		for r.more() {
			name := r.text()
			if _, seen := position[name]; !seen {
				position[name] = len(parts)
				parts = append(parts, nil)
			}
			parts[position[name]] = r.appendStrict(append(AppendJSONString(nil, name), ':'))
		}
		return append(append(append(b, '{'), bytes.Join(parts, []byte(","))...), '}')
	}
	return append(b, r.raw()...)
}

// cutBelow replaces each object or array that is nested in more than limit others with 0. It returns
// input itself if there is none. jsontext cannot do this, since it gives up at a depth of 10,000.
func cutBelow(input []byte, limit int) []byte {
	var kept []byte
	depth := 0
	from := 0
	inString := false
	for i := 0; i < len(input); i++ {
		switch c := input[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			if depth == limit {
				kept = append(append(kept, input[from:i]...), '0')
			}
			depth++
		case c == ']' || c == '}':
			depth--
			if depth == limit {
				from = i + 1
			}
		}
	}
	if kept == nil || depth > limit {
		return input
	}
	return append(kept, input[from:]...)
}
