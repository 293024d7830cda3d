package timeline

import (
	"cmp"
	"hash/maphash"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"bobbin.dev/bobbin/assembler/event"
)

// largeBody is the size of an item's event above which Projections share its row.
const largeBody = 64 << 10

// Shared lets Projections that read the same events keep one copy of each large item and streamed text
// between them. It holds nothing that none of them uses. The zero value is ready, and is safe for
// concurrent use.
type Shared struct {
	items weakMap[itemKey, sharedItem]
	texts weakMap[textKey, buffer]
}

var seed = maphash.MakeSeed()

type itemKey struct {
	thread   string
	sequence int64
	bodyHash uint64
}

type sharedItem struct {
	once sync.Once
	item projectedItem
	err  error
}

// item returns the item that e carries. It is shared for as long as some Row's origin points to it.
func (s *Shared) item(e *event.Event) (projectedItem, error) {
	if s == nil || len(e.Body) <= largeBody {
		return decodeItem(e)
	}
	key := itemKey{e.ThreadID, e.Sequence, maphash.Bytes(seed, e.Body)}
	shared := s.items.get(key, func(*sharedItem) bool { return true })
	shared.once.Do(func() { shared.item, shared.err = decodeItem(e) })
	item := shared.item
	item.row.origin = shared
	return item, shared.err
}

type textKey struct {
	thread, item string
	kind         event.Type
}

// A buffer has consecutive deltas of one text. It only grows, so the strings that it hands out stay valid.
type buffer struct {
	mu   sync.Mutex
	text strings.Builder
	// starts says where each delta begins, for a Projection that joins in the middle.
	starts []deltaStart
}

type deltaStart struct {
	sequence int64
	offset   int
}

// offsetOf finds where a delta is, or would be in an empty buffer.
func (b *buffer) offsetOf(sequence int64) (offset int, found bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	i, found := slices.BinarySearchFunc(b.starts, sequence, func(s deltaStart, n int64) int { return cmp.Compare(s.sequence, n) })
	if !found {
		return 0, len(b.starts) == 0
	}
	return b.starts[i].offset, true
}

// put makes sure that the buffer has delta at offset, and returns its text up to the delta's end. It
// fails if something else is there.
func (b *buffer) put(offset int, delta *event.Event) (text string, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if offset == b.text.Len() {
		b.text.WriteString(delta.Delta)
		b.starts = append(b.starts, deltaStart{delta.Sequence, offset})
	}
	text = b.text.String()
	if !strings.HasPrefix(text[offset:], delta.Delta) {
		return "", false
	}
	return text[:offset+len(delta.Delta)], true
}

// streamedText is one Projection's stretch of a buffer. The zero value is empty.
type streamedText struct {
	buffer *buffer
	start  int
	text   string
}

func (t *streamedText) add(shared *Shared, delta *event.Event) {
	if t.buffer == nil {
		t.buffer, t.start = shared.bufferFor(delta)
	}
	text, ok := t.buffer.put(t.start+len(t.text), delta)
	if !ok {
		// Another Projection has read a different history, so this one goes on alone.
		t.buffer = &buffer{}
		t.buffer.text.WriteString(t.text)
		t.start = 0
		text, _ = t.buffer.put(len(t.text), delta)
	}
	t.text = text[t.start:]
}

// bufferFor returns a buffer for a text that starts with delta, and where in the buffer that is.
func (s *Shared) bufferFor(delta *event.Event) (b *buffer, offset int) {
	if s == nil {
		return &buffer{}, 0
	}
	b = s.texts.get(textKey{delta.ThreadID, delta.ItemID, delta.Type}, func(existing *buffer) (found bool) {
		offset, found = existing.offsetOf(delta.Sequence)
		return found
	})
	return b, offset
}

// A weakMap forgets each value once nothing else points to it.
type weakMap[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]weak.Pointer[V]
}

// get returns the value of key. If there is none, or usable rejects it, a new zero value takes its place.
func (m *weakMap[K, V]) get(key K, usable func(*V) bool) *V {
	m.mu.Lock()
	defer m.mu.Unlock()
	if value := m.values[key].Value(); value != nil && usable(value) {
		return value
	}
	if m.values == nil {
		m.values = map[K]weak.Pointer[V]{}
	}
	value := new(V)
	m.values[key] = weak.Make(value)
	runtime.AddCleanup(value, m.forget, key)
	return value
}

func (m *weakMap[K, V]) forget(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values[key].Value() == nil {
		delete(m.values, key)
	}
}
