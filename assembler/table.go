package assembler

import (
	"iter"
	"maps"
	"slices"
)

// table is a map that keeps insertion order and knows what has changed since
// it was last saved. Rewriting an entry does not make it younger.
type table[K comparable, V any] struct {
	rows           map[K]*row[K, V]
	oldest, newest *row[K, V]
	bytes          int
	// Rows numbered above saved are new. Changes to the others are listed.
	last, saved int64
	touched     []*row[K, V]
	removed     []int64
}

type row[K comparable, V any] struct {
	Number int64 `json:"n"`
	Key    K     `json:"k"`
	Value  V     `json:"v,omitzero"`
	Bytes  int   `json:"b,omitzero"`

	older, newer  *row[K, V]
	touched, gone bool
}

func (t *table[K, V]) len() int { return len(t.rows) }

func (t *table[K, V]) has(key K) bool { return t.rows[key] != nil }

// get returns the zero value for a missing key.
func (t *table[K, V]) get(key K) (value V) {
	if r := t.rows[key]; r != nil {
		return r.Value
	}
	return value
}

// put stores a value that counts for the given number of bytes.
func (t *table[K, V]) put(key K, value V, bytes int) {
	if r := t.rows[key]; r != nil {
		t.bytes += bytes - r.Bytes
		r.Value = value
		r.Bytes = bytes
		t.touch(key)
		return
	}
	t.link(&row[K, V]{Number: t.last + 1, Key: key, Value: value, Bytes: bytes})
}

// putBounded is put for a table that forgets its oldest rows silently.
func (t *table[K, V]) putBounded(key K, value V, limit int) {
	t.put(key, value, 0)
	if t.len() > limit {
		t.unlink(t.oldest)
	}
}

// exceeds reports whether the oldest row has to go. The newest never does.
func (t *table[K, V]) exceeds(rows, bytes int) bool {
	return t.len() > rows || t.bytes > bytes && t.len() > 1
}

// touch must be called after a value was changed in place, so that the next checkpoint saves it.
func (t *table[K, V]) touch(key K) {
	if r := t.rows[key]; r != nil && r.Number <= t.saved && !r.touched {
		r.touched = true
		t.touched = append(t.touched, r)
	}
}

func (t *table[K, V]) remove(key K) {
	if r := t.rows[key]; r != nil {
		t.unlink(r)
	}
}

func (t *table[K, V]) clear() {
	for t.oldest != nil {
		t.unlink(t.oldest)
	}
}

// all goes from oldest to newest. The loop may remove the row it is at.
func (t *table[K, V]) all() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for r := t.oldest; r != nil && yield(r.Key, r.Value); {
			r = r.newer
		}
	}
}

func (t *table[K, V]) link(r *row[K, V]) {
	if t.rows == nil {
		t.rows = map[K]*row[K, V]{}
	}
	r.older = t.newest
	if r.older == nil {
		t.oldest = r
	} else {
		r.older.newer = r
	}
	t.rows[r.Key] = r
	t.newest = r
	t.last = r.Number
	t.bytes += r.Bytes
}

func (t *table[K, V]) unlink(r *row[K, V]) {
	if r.older == nil {
		t.oldest = r.newer
	} else {
		r.older.newer = r.newer
	}
	if r.newer == nil {
		t.newest = r.older
	} else {
		r.newer.older = r.older
	}
	delete(t.rows, r.Key)
	t.bytes -= r.Bytes
	r.gone = true
	if r.Number <= t.saved {
		t.removed = append(t.removed, r.Number)
	}
}

// changes turn one saved state of a table into the next.
type changes[K comparable, V any] struct {
	Removed []int64      `json:"removed,omitempty"`
	Rows    []*row[K, V] `json:"rows,omitempty"`
}

// savedTable is a table of any type, as a checkpoint sees it.
type savedTable interface {
	changed() bool
	// save returns the changes since the last save, or all rows; nil for none.
	save(full bool) any
	// load rebuilds the table from the encoded results of save.
	load(saves [][]byte) error
}

func (t *table[K, V]) changed() bool {
	return len(t.touched)+len(t.removed) > 0 || t.newest != nil && t.newest.Number > t.saved
}

func (t *table[K, V]) save(full bool) any {
	c := new(changes[K, V])
	for r := t.newest; r != nil && (full || r.Number > t.saved); r = r.older {
		c.Rows = append(c.Rows, r)
	}
	for _, r := range t.touched {
		r.touched = false
		if !full && !r.gone {
			c.Rows = append(c.Rows, r)
		}
	}
	if !full {
		c.Removed = t.removed
	}
	t.saved = t.last
	t.touched = nil
	t.removed = nil
	if len(c.Rows)+len(c.Removed) == 0 {
		return nil
	}
	return c
}

func (t *table[K, V]) load(saves [][]byte) error {
	rows := map[int64]*row[K, V]{}
	for _, save := range saves {
		var c changes[K, V]
		if err := decodePiece(save, &c); err != nil {
			return err
		}
		for _, number := range c.Removed {
			delete(rows, number)
		}
		for _, r := range c.Rows {
			rows[r.Number] = r
		}
	}
	for _, number := range slices.Sorted(maps.Keys(rows)) {
		t.link(rows[number])
	}
	t.saved = t.last
	return nil
}
