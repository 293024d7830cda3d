package store

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"slices"

	"bobbin.dev/bobbin/assembler/event"
)

// Each read takes 16 chunks, which bounds what a reader holds. No query stays open while a caller
// handles events, so a slow one holds up nobody.
const (
	chunksPerRead = 16
	selectChunks  = `SELECT last_sequence, data FROM chunks WHERE thread = $1 AND `
	chunksAfter   = selectChunks + `last_sequence > $2 ORDER BY last_sequence LIMIT 16`
	chunksBefore  = selectChunks + `last_sequence < $2 ORDER BY last_sequence DESC LIMIT 16`
)

func scanChunk(rows *sql.Rows) (c chunk, err error) {
	err = rows.Scan(&c.lastSequence, &c.data)
	return c, err
}

// LastSequence is the number of a thread's latest event, or zero.
func (s *Store) LastSequence(ctx context.Context, id ThreadID) (int64, error) {
	return first(query(ctx, s, column[int64], `SELECT COALESCE(MAX(last_sequence), 0) FROM chunks WHERE thread = $1`, id))
}

// EventsAfter yields a thread's events with a higher sequence number, oldest first. An error is the
// last thing it yields.
func (s *Store) EventsAfter(ctx context.Context, id ThreadID, sequence int64) iter.Seq2[event.Event, error] {
	r := &reader{store: s, id: id}
	return r.events(ctx, r.chunks(ctx, chunksAfter, sequence), slices.All, above(sequence))
}

// EventsBefore yields a thread's events with a lower sequence number, newest first. An error is the
// last thing it yields.
func (s *Store) EventsBefore(ctx context.Context, id ThreadID, sequence int64) iter.Seq2[event.Event, error] {
	// The chunk that holds the first event wanted may end after it.
	r, from := &reader{store: s, id: id}, max(sequence, sequence+chunkEvents)
	return r.events(ctx, r.chunks(ctx, chunksBefore, from), slices.Backward, func(n int64) bool { return n < sequence })
}

func above(sequence int64) func(int64) bool { return func(n int64) bool { return n > sequence } }

// A reader turns one thread's chunks into events, and keeps the latest base that it met.
type reader struct {
	store *Store
	id    ThreadID
	base  Base
}

func (r *reader) chunks(ctx context.Context, text string, from int64) iter.Seq2[chunk, error] {
	return func(yield func(chunk, error) bool) {
		for next := from; ; {
			page, err := query(ctx, r.store, scanChunk, text, r.id, next)
			if err != nil {
				yield(chunk{}, err)
				return
			}
			for _, c := range page {
				if next = c.lastSequence; !yield(c, nil) {
					return
				}
			}
			if len(page) < chunksPerRead {
				return
			}
		}
	}
}

func (r *reader) events(ctx context.Context, chunks iter.Seq2[chunk, error], order func([]event.Event) iter.Seq2[int, event.Event],
	wanted func(sequence int64) bool,
) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		for c, err := range chunks {
			var events []event.Event
			if err == nil {
				events, err = r.decode(ctx, c)
			}
			if err != nil {
				yield(event.Event{}, err)
				return
			}
			for _, e := range order(events) {
				if wanted(e.Sequence) && !yield(e, nil) {
					return
				}
			}
		}
	}
}

func (r *reader) decode(ctx context.Context, c chunk) ([]event.Event, error) {
	if at := c.baseSequence(); at != 0 && at != r.base.event.Sequence {
		base, err := first(query(ctx, r.store, scanChunk, selectChunks+`last_sequence <= $2 ORDER BY last_sequence DESC LIMIT 1`, r.id, at))
		if errors.Is(err, ErrNotFound) {
			return nil, nil // Retention has removed everything up to the base, and its sequels go with it.
		}
		if err == nil {
			_, err = r.decodeAgainstBase(base)
		}
		if err != nil {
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
