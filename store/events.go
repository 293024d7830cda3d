package store

import (
	"context"
	"database/sql"
	"iter"
	"slices"

	"bobbin.dev/bobbin/assembler/event"
)

// chunksPerRead bounds what a reader holds. No query stays open while a caller handles events, so a
// slow one holds up nobody.
const chunksPerRead = "16"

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
	return func(yield func(event.Event, error) bool) {
		for next := sequence; ; {
			chunks, err := query(ctx, s, scanChunk,
				`SELECT last_sequence, data FROM chunks WHERE thread = $1 AND last_sequence > $2 ORDER BY last_sequence LIMIT `+chunksPerRead, id, next)
			if !yieldChunks(id, chunks, err, slices.All, func(e event.Event) bool { return e.Sequence > sequence }, yield) {
				return
			}
			next = chunks[len(chunks)-1].lastSequence
		}
	}
}

// EventsBefore yields a thread's events with a lower sequence number, newest first. An error is the
// last thing it yields.
func (s *Store) EventsBefore(ctx context.Context, id ThreadID, sequence int64) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		// The chunk that holds the first event wanted may end after it.
		for next := max(sequence, sequence+chunkEvents); ; {
			chunks, err := query(ctx, s, scanChunk,
				`SELECT last_sequence, data FROM chunks WHERE thread = $1 AND last_sequence < $2 ORDER BY last_sequence DESC LIMIT `+chunksPerRead, id, next)
			if !yieldChunks(id, chunks, err, slices.Backward, func(e event.Event) bool { return e.Sequence < sequence }, yield) {
				return
			}
			next = chunks[len(chunks)-1].lastSequence
		}
	}
}

// yieldChunks reports whether the caller should read on.
func yieldChunks(id ThreadID, chunks []chunk, err error, order func([]event.Event) iter.Seq2[int, event.Event],
	wanted func(event.Event) bool, yield func(event.Event, error) bool,
) bool {
	for _, chunk := range chunks {
		var events []event.Event
		if events, err = chunk.decode(id); err != nil {
			break
		}
		for _, e := range order(events) {
			if wanted(e) && !yield(e, nil) {
				return false
			}
		}
	}
	if err != nil {
		yield(event.Event{}, err)
	}
	return err == nil && len(chunks) > 0
}
