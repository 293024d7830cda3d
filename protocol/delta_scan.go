package protocol

import (
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxJSONDepth is how deeply a value inside a delta may nest.
const MaxJSONDepth = 256

// maxSharedLine is the longest line whose decoded strings are slices of it.
// Strings of a longer one are copies, so a kept id cannot pin megabytes.
const maxSharedLine = 4 << 10

// deltaScanner reads JSON as JavaScript's JSON.parse does. It exists because
// every token an agent writes passes through it, and it hands out substrings
// where a general decoder copies. After a syntax error every loop ends.
type deltaScanner struct {
	src    string
	pos    int
	broken bool
}

func (s *deltaScanner) fail() { s.broken, s.pos = true, len(s.src) }

// peek skips white space and returns the next byte, or 0 at the end.
func (s *deltaScanner) peek() byte {
	for ; s.pos < len(s.src); s.pos++ {
		if c := s.src[s.pos]; c > ' ' || c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return c
		}
	}
	return 0
}

func (s *deltaScanner) accept(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.pos++
	return true
}

// enter steps into an object or array, or skips a value of any other type.
func (s *deltaScanner) enter(open byte) bool {
	if s.accept(open) {
		return true
	}
	s.skip()
	return false
}

// more reports whether the object or array that ends with end has an nth element.
func (s *deltaScanner) more(n int, end byte) bool {
	switch c := s.peek(); {
	case c == end:
		s.pos++
		return false
	case n == 0:
	case c == ',':
		s.pos++
	default:
		s.fail()
	}
	return !s.broken
}

// name reads a member's name and its colon.
func (s *deltaScanner) name() string {
	name := s.text()
	if !s.accept(':') {
		s.fail()
	}
	return name
}

// text reads a string, which may be a slice of the source.
func (s *deltaScanner) text() string {
	quoted, plain := s.quoted()
	if plain {
		return quoted[1 : len(quoted)-1]
	}
	// The syntax is checked; what remains to report is replaced with U+FFFD.
	b, _ := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
	return string(b)
}

// quoted passes over a string and says whether it needs no decoding.
func (s *deltaScanner) quoted() (quoted string, plain bool) {
	if s.peek() != '"' {
		s.fail()
		return `""`, true
	}
	src, start := s.src, s.pos
	escaped, ascii := false, true
	for i := start + 1; ; {
		if i = skipPlain(src, i); i >= len(src) {
			break
		}
		c := src[i]
		if c == '"' {
			s.pos = i + 1
			return src[start:s.pos], !escaped && (ascii || utf8.ValidString(src[start:i]))
		}
		if c >= utf8.RuneSelf {
			for ascii = false; i < len(src) && src[i] >= utf8.RuneSelf; {
				i++
			}
			continue
		}
		n := escapeLength(src[i:])
		if n == 0 {
			break
		}
		escaped, i = true, i+n
	}
	s.fail()
	return `""`, true
}

// skipPlain finds the next quote, backslash, control or non-ASCII byte,
// eight bytes at a time.
func skipPlain(src string, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(src); i += 8 {
		b := src[i : i+8]
		w := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		if found := (w | (w - ones*' ') | (w ^ ones*'"' - ones) | (w ^ ones*'\\' - ones)) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(src) && src[i] >= ' ' && src[i] < utf8.RuneSelf && src[i] != '"' && src[i] != '\\' {
		i++
	}
	return i
}

// escapeLength returns the length of the escape that starts s, or 0.
func escapeLength(s string) int {
	switch {
	case len(s) < 2 || s[0] != '\\':
		return 0
	case strings.IndexByte(`n"\/bfrt`, s[1]) >= 0:
		return 2
	case s[1] == 'u' && len(s) >= 6 && strings.Trim(s[2:6], "0123456789abcdefABCDEF") == "":
		return 6
	}
	return 0
}

// skip passes over any value without recursion, and returns it and its depth.
func (s *deltaScanner) skip() (raw string, depth int) {
	s.peek()
	start := s.pos
	ends := make([]byte, 0, 32)
	for {
		n := 1
		switch c := s.peek(); c {
		case '{', '[':
			s.pos++
			ends, n = append(ends, c+2), 0 // in ASCII each closer is two past its opener
			depth = max(depth, len(ends))
		case '"':
			s.quoted()
		default:
			s.literal()
		}
		for len(ends) > 0 && !s.more(n, ends[len(ends)-1]) {
			ends, n = ends[:len(ends)-1], 1
		}
		if len(ends) == 0 {
			return s.src[start:s.pos], depth
		}
		if ends[len(ends)-1] == '}' {
			s.name()
		}
	}
}

// literal passes over true, false, null or a number.
func (s *deltaScanner) literal() {
	for _, word := range [...]string{"true", "false", "null"} {
		if strings.HasPrefix(s.src[s.pos:], word) {
			s.pos += len(word)
			return
		}
	}
	s.oneOf("-")
	if !s.oneOf("0") {
		s.digits()
	}
	if s.oneOf(".") {
		s.digits()
	}
	if s.oneOf("eE") {
		s.oneOf("+-")
		s.digits()
	}
}

func (s *deltaScanner) oneOf(set string) bool {
	if s.pos == len(s.src) || strings.IndexByte(set, s.src[s.pos]) < 0 {
		return false
	}
	s.pos++
	return true
}

func (s *deltaScanner) digits() {
	start := s.pos
	for s.pos < len(s.src) && s.src[s.pos]-'0' <= 9 {
		s.pos++
	}
	if s.pos == start {
		s.fail()
	}
}

// value reads any value as compact, strictly valid JSON. It returns nil for
// one that nests too deeply.
func (s *deltaScanner) value() jsontext.Value {
	raw, depth := s.skip()
	if s.broken || depth > MaxJSONDepth {
		return nil
	}
	if v := jsontext.Value(raw); v.Format() == nil {
		return v
	}
	return (&deltaScanner{src: raw}).repair(nil)
}

// repair rewrites a value with its strings made valid, and with the last of
// each set of members that share a name.
func (s *deltaScanner) repair(b []byte) []byte {
	open := s.peek()
	if open == '"' {
		return AppendJSONString(b, s.text())
	}
	if open != '{' && open != '[' {
		raw, _ := s.skip()
		return append(b, raw...)
	}
	s.pos++
	var parts [][]byte
	position := map[string]int{}
	for n := 0; s.more(n, open+2); n++ {
		if open == '[' {
			parts = append(parts, s.repair(nil))
			continue
		}
		name := s.name()
		if _, seen := position[name]; !seen {
			position[name], parts = len(parts), append(parts, nil)
		}
		parts[position[name]] = s.repair(append(AppendJSONString(nil, name), ':'))
	}
	b = append(b, open)
	for n, part := range parts {
		if n > 0 {
			b = append(b, ',')
		}
		b = append(b, part...)
	}
	return append(b, open+2)
}
