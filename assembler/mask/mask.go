// Package mask hides secret values in text, in JSON and in streams of text.
package mask

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// Marker stands in for a masked value.
	Marker = "[masked]"
	// MinLength is the length in bytes below which a value is not masked: it
	// would hide ordinary words.
	MinLength = 8

	gramSize = 4
	// gramStride is the longest step that cannot jump over a value's start.
	gramStride = MinLength - gramSize + 1
)

// Masker hides a fixed set of values. It is safe for concurrent use, and a nil
// Masker hides nothing.
type Masker struct {
	values  []string // sorted
	tags    []uint32 // of values
	longest int
	escaped *Masker // finds values in JSON that is not yet decoded
	// Filters that reject most text at a glance.
	grams      bitset // four-byte runs among a value's first MinLength bytes
	startPairs bitset
	startBytes [256]bool
}

type bitset [1 << 10]uint64

func (b *bitset) add(i uint16)      { b[i>>6] |= 1 << (i & 63) }
func (b *bitset) has(i uint16) bool { return b[i>>6]&(1<<(i&63)) != 0 }

func gram[T ~string | ~[]byte](s T, i int) uint16 {
	w := uint32(s[i]) | uint32(s[i+1])<<8 | uint32(s[i+2])<<16 | uint32(s[i+3])<<24
	return uint16(w * 0x9e3779b1 >> 16)
}

func pair(s string, i int) uint16 { return uint16(s[i]) | uint16(s[i+1])<<8 }

// New returns a Masker for values, or nil if none is long enough to mask.
func New(values []string) *Masker {
	var all []string
	for _, v := range values {
		all = append(all, forms(v)...)
	}
	all = slices.DeleteFunc(all, func(v string) bool { return len(v) < MinLength })
	if len(all) == 0 {
		return nil
	}
	inJSON := make([]string, len(all))
	for i, v := range all {
		inJSON[i] = escape(v)
	}
	m := index(all)
	m.escaped = index(inJSON)
	return m
}

func escape(value string) string {
	quoted, _ := jsontext.AppendQuote(nil, value)
	return string(quoted[1 : len(quoted)-1])
}

func index(values []string) *Masker {
	slices.Sort(values)
	m := &Masker{values: slices.Compact(values)}
	for _, v := range m.values {
		m.tags = append(m.tags, tag(v))
		m.longest = max(m.longest, len(v))
		m.startBytes[v[0]] = true
		m.startPairs.add(pair(v, 0))
		for i := range gramStride {
			m.grams.add(gram(v, i))
		}
	}
	return m
}

// forms returns the ways in which a value shows up in an agent's output.
func forms(value string) []string {
	value = Trim(value)
	if len(value) < MinLength {
		return nil
	}
	all := []string{value, escape(value)}
	lines := strings.Split(strings.ReplaceAll(value, "\r\n", "\n"), "\n")
	if len(lines) > 1 {
		// With either line end, and inside a diff.
		for _, between := range []string{"\n", "\r\n", "\n+", "\n-", "\n ", "\r\n+", "\r\n-", "\r\n "} {
			all = append(all, strings.Join(lines, between))
		}
		// Output may also number, indent or filter the lines.
		for _, part := range Secrets("", value) {
			all = append(all, part, escape(part))
		}
	}
	return all
}

func mayContain[T ~string | ~[]byte](m *Masker, s T) bool {
	if m == nil || len(s) < MinLength {
		return false
	}
	for i := 0; i+gramSize <= len(s); i += gramStride {
		if m.grams.has(gram(s, i)) {
			return true
		}
	}
	return false
}

type span struct{ start, end int }

// find returns the stretches of s that values cover, in order. Values that
// overlap share a stretch, so no part of either shows.
func (m *Masker) find(s string) []span {
	if m == nil {
		return nil
	}
	var spans []span
	for at := 0; at+gramSize <= len(s); at += gramStride {
		if !m.grams.has(gram(s, at)) {
			continue
		}
		for i := max(0, at-gramStride+1); i <= at; i++ {
			n := m.longestAt(s[i:])
			if last := len(spans) - 1; n > 0 && last >= 0 && i < spans[last].end {
				spans[last].end = max(spans[last].end, i+n)
			} else if n > 0 {
				spans = append(spans, span{i, i + n})
			}
		}
	}
	return spans
}

// longestAt returns the length of the longest value that s starts with.
func (m *Masker) longestAt(s string) int {
	if len(s) < MinLength || !m.startPairs.has(pair(s, 0)) {
		return 0
	}
	first, _ := slices.BinarySearch(m.values, s[:MinLength])
	longest := 0
	for _, v := range m.values[first:] {
		if v[:MinLength] != s[:MinLength] {
			break
		}
		if strings.HasPrefix(s, v) {
			longest = len(v)
		}
	}
	return longest
}

// replace returns s[from:to] masked, and how far into s that reaches: past to
// if a span begins before it and ends after.
func replace(s string, spans []span, from, to int) (string, int) {
	to = max(from, to)
	if len(spans) == 0 {
		return s[from:to], to
	}
	var b strings.Builder
	for _, sp := range spans {
		if sp.end <= from {
			continue
		}
		b.WriteString(s[from:max(from, sp.start)])
		b.WriteString(Marker)
		from = sp.end
	}
	to = max(from, to)
	b.WriteString(s[from:to])
	return b.String(), to
}

// Contains reports whether s holds a value.
func (m *Masker) Contains(s string) bool { return len(m.find(s)) > 0 }

// String returns s with every value replaced by Marker.
func (m *Masker) String(s string) string {
	masked, _ := replace(s, m.find(s), 0, len(s))
	return masked
}
