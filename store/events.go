package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"slices"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/store/share"
)

// A page has 16 chunks, and the data of those up to 32 KiB, which bounds what a reader holds. No query
// stays open while a caller handles events, so a slow one holds up nobody.
const (
	chunksPerRead = 16
	selectChunks  = `SELECT last_sequence, length(data), CASE WHEN length(data) <= 32768 THEN data END FROM chunks WHERE thread = $1 AND `
	chunksAfter   = selectChunks + `last_sequence > $2 ORDER BY last_sequence LIMIT 16`
	chunksBefore  = selectChunks + `last_sequence < $2 ORDER BY last_sequence DESC LIMIT 16`
	chunkUpTo     = selectChunks + `last_sequence <= $2 ORDER BY last_sequence DESC LIMIT 1`
)

// A listedChunk has a size, but may not have its data yet.
type listedChunk struct {
	chunk
	size int
}

func scanChunk(rows *sql.Rows) (c listedChunk, err error) {
	err = rows.Scan(&c.lastSequence, &c.size, &c.data)
	return c, err
}

// LastSequence is the number of a thread's latest event, or zero.
func (s *Store) LastSequence(ctx context.Context, id ThreadID) (int64, error) {
	return first(query(ctx, s, column[int64], `SELECT COALESCE(MAX(last_sequence), 0) FROM chunks WHERE thread = $1`, id))
}

// EventsAfter yields a thread's events with a higher sequence number, oldest first. An error is the
// last thing it yields. It is for the manager's own work, which must not wait for a client: whatever
// reads for a client uses a Follower.
func (s *Store) EventsAfter(ctx context.Context, id ThreadID, sequence int64) iter.Seq2[event.Event, error] {
	r := &reader{store: s, id: id}
	return r.events(ctx, r.chunks(ctx, chunksAfter, sequence), slices.All, above(sequence))
}

// EventsBefore is like EventsAfter, for the events with a lower sequence number, newest first.
func (s *Store) EventsBefore(ctx context.Context, id ThreadID, sequence int64) iter.Seq2[event.Event, error] {
	r := &reader{store: s, id: id}
	return r.eventsBefore(ctx, sequence)
}

func above(sequence int64) func(int64) bool { return func(n int64) bool { return n > sequence } }

// A reader turns one thread's chunks into events, and keeps the latest base that it met.
type reader struct {
	store *Store
	id    ThreadID
	base  Base
	// evict is set for a reader that takes large chunks from the store's pool.
	evict func()
}

func (r *reader) eventsBefore(ctx context.Context, sequence int64) iter.Seq2[event.Event, error] {
	// The chunk that holds the first event wanted may end after it. max guards against an overflow.
	from := max(sequence, sequence+chunkEvents)
	return r.events(ctx, r.chunks(ctx, chunksBefore, from), slices.Backward, func(n int64) bool { return n < sequence })
}

func (r *reader) chunks(ctx context.Context, text string, from int64) iter.Seq2[listedChunk, error] {
	return func(yield func(listedChunk, error) bool) {
		next := from
		for {
			page, err := query(ctx, r.store, scanChunk, text, r.id, next)
			if err != nil {
				yield(listedChunk{}, fmt.Errorf("listing the events of %s: %w", r.id, err))
				return
			}
			for _, c := range page {
				next = c.lastSequence
				if !yield(c, nil) {
					return
				}
			}
			if len(page) < chunksPerRead {
				return
			}
		}
	}
}

func (r *reader) events(ctx context.Context, chunks iter.Seq2[listedChunk, error], order func([]event.Event) iter.Seq2[int, event.Event],
	wanted func(sequence int64) bool,
) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		yieldChunk := func(c listedChunk) (more bool) {
			events, release, err := r.open(ctx, c)
			if errors.Is(err, ErrNotFound) {
				return true // Retention has just removed the chunk, or the base that it needs.
			}
			if err != nil {
				yield(event.Event{}, fmt.Errorf("reading the events of %s up to %d: %w", r.id, c.lastSequence, err))
				return false
			}
			defer release()
			for _, e := range order(events) {
				if wanted(e.Sequence) && !yield(e, nil) {
					return false
				}
			}
			return true
		}
		for c, err := range chunks {
			if err != nil {
				yield(event.Event{}, err)
				return
			}
			if !yieldChunk(c) {
				return
			}
		}
	}
}

// chunkKey has the size, since a store that has lost history may use a sequence number again.
type chunkKey struct {
	thread       ThreadID
	lastSequence int64
	size         int
}

// open returns the events of a chunk, and a function to call when they are no longer needed.
func (r *reader) open(ctx context.Context, c listedChunk) (events []event.Event, release func(), err error) {
	if c.size <= share.Large {
		if err := r.fetch(ctx, &c); err != nil {
			return nil, nil, err
		}
		if c.decodedSize() <= share.Large {
			events, err = r.decodeSmall(ctx, c.chunk)
			return events, func() {}, err
		}
	}
	// A large chunk neither has a base nor is one.
	load := func() ([]event.Event, int, error) {
		whole := c
		if err := r.fetch(ctx, &whole); err != nil {
			return nil, 0, err
		}
		events, err := whole.decode(r.id, Base{})
		return events, whole.decodedSize(), err
	}
	if r.evict == nil {
		events, _, err = load()
		return events, func() {}, err
	}
	return r.store.largeChunks.Get(ctx, chunkKey{r.id, c.lastSequence, c.size}, r.evict, load)
}

// fetch reads a chunk's data, unless its page had it.
func (r *reader) fetch(ctx context.Context, c *listedChunk) (err error) {
	if len(c.data) < c.size {
		c.data, err = first(query(ctx, r.store, column[[]byte], `SELECT data FROM chunks WHERE thread = $1 AND last_sequence = $2`, r.id, c.lastSequence))
	}
	return err
}

func (r *reader) decodeSmall(ctx context.Context, c chunk) ([]event.Event, error) {
	if at := c.baseSequence(); at != 0 && at != r.base.event.Sequence {
		base, err := first(query(ctx, r.store, scanChunk, chunkUpTo, r.id, at))
		if err != nil {
			return nil, err
		}
		if _, err := r.decodeAgainstBase(base.chunk); err != nil {
			return nil, err
		}
	}
	return r.decodeAgainstBase(c)
}

func (r *reader) decodeAgainstBase(c chunk) ([]event.Event, error) {
	events, err := c.decode(r.id, r.base)
	if err == nil && len(events) > 0 && c.data[0] != chunkSequel {
		r.base = Base{events[len(events)-1]}
	}
	return events, err
}
