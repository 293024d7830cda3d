package mask

import (
	"crypto/sha256"
	"slices"
	"strings"
)

// minHeld is the shortest tail that a stream holds back. Shorter ones are so
// common that holding them would delay ordinary text.
const minHeld = 4

// Stream is the state of one stream of text: how much of a value its tail
// matches. The zero value is a new stream. The exported fields are all that
// has to be saved, and hold no byte of the value.
type Stream struct {
	// Tag is a short hash by which a restored stream finds its value among the Masker's.
	Tag uint32 `json:"tag"`
	// Matched is the length of the tail, of which Sent bytes have gone out.
	Matched int `json:"n"`
	Sent    int `json:"sent"`
	// Released is set once held bytes of this match have been given out.
	Released bool `json:"released,omitzero"`

	value string
}

// tag hashes a value to 24 bits. So many values share each tag that a saved one does not reveal its value.
func tag(value string) uint32 {
	sum := sha256.Sum256([]byte(value))
	return uint32(sum[0])<<16 | uint32(sum[1])<<8 | uint32(sum[2])
}

// Write takes the stream's next piece and returns what can be shown now.
func (m *Masker) Write(s *Stream, piece string) string { return m.write(s, piece, false) }

// Release is called when a text has ended, and returns what the stream held back. That is shown if it may
// be ordinary text that happens to start like a value, and is otherwise replaced by Marker. Should the
// stream go on after all, the rest of the value is still masked, and cannot be had by releasing it bit by bit.
func (m *Masker) Release(s *Stream) string {
	again := s.Released
	held := m.write(s, "", true)
	if held != "" && (again || s.givesAway()) {
		held = Marker
	}
	s.Released = s.Matched >= minHeld
	return held
}

// givesAway reports whether the tail is too much of its value to be chance: more than half, or half of a
// long one. The start of an ordinary word gives nothing away.
func (s *Stream) givesAway() bool {
	half := len(s.value) / 2
	return (s.Matched > half || s.Matched == half && half >= MinLength) && !word.MatchString(s.value)
}

// Holds reports whether the stream has text that it has not given out.
func (s Stream) Holds() bool { return s.Sent < s.Matched }

// Elsewhere returns the state for another text that goes on where this stream is. Any held text stays this
// stream's to show.
func (s Stream) Elsewhere() Stream {
	s.Sent = s.Matched
	s.Released = s.Matched >= minHeld
	return s
}

// Continues reports whether text could be the rest, or more, of a value whose start the stream has matched.
func (m *Masker) Continues(s Stream, text string) bool {
	if m == nil || s.Matched == 0 || s.value == "" && !m.resolve(&s) {
		return false
	}
	start := s.value[:s.Matched]
	first, _ := slices.BinarySearch(m.values, start)
	for _, value := range m.values[first:] {
		rest, found := strings.CutPrefix(value, start)
		if !found {
			break
		}
		if rest != "" && (strings.HasPrefix(text, rest) || strings.HasPrefix(rest, text)) {
			return true
		}
	}
	return false
}

func (m *Masker) write(s *Stream, piece string, release bool) string {
	lost := ""
	if s.Matched > 0 && s.value == "" && !m.resolve(s) {
		// Restored without its value, the held text can only be marked.
		if s.Holds() {
			lost = Marker
		}
		*s = Stream{}
	}
	if m == nil && s.Matched == 0 {
		return lost + piece
	}
	text := s.value[:s.Matched] + piece
	spans := m.find(text)
	tail, value := m.tail(text)
	cut := len(text)
	if cut-tail >= minHeld && !release {
		cut = tail
		spans = slices.DeleteFunc(spans, func(sp span) bool { return sp.start >= tail })
	}
	out, sent := replace(text, spans, s.Sent, cut)
	if tail == len(text) {
		*s = Stream{}
	} else {
		*s = Stream{
			Tag: m.tags[value], Matched: len(text) - tail, Sent: sent - tail,
			Released: s.Released && tail == 0, value: m.values[value],
		}
	}
	return lost + out
}

func (m *Masker) resolve(s *Stream) bool {
	if m == nil {
		return false
	}
	i := slices.Index(m.tags, s.Tag)
	if i < 0 || slices.Contains(m.tags[i+1:], s.Tag) || s.Matched >= len(m.values[i]) || s.Sent < 0 || s.Sent > s.Matched {
		return false
	}
	s.value = m.values[i]
	return true
}

// tail finds the longest end of text that starts a value without completing it.
func (m *Masker) tail(text string) (start, value int) {
	if m == nil {
		return len(text), 0
	}
	for i := max(0, len(text)-m.longest+1); i < len(text); i++ {
		if !m.startBytes[text[i]] || i+1 < len(text) && !m.startPairs.has(pair(text, i)) {
			continue
		}
		next, whole := slices.BinarySearch(m.values, text[i:])
		if whole {
			next++
		}
		if next < len(m.values) && strings.HasPrefix(m.values[next], text[i:]) {
			return i, next
		}
	}
	return len(text), 0
}
