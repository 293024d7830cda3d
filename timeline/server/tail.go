package server

import (
	"math"
	"slices"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/timeline/api"
)

// eventsPerRow bounds how far back a tail of rows looks, so that its cost does not grow with the thread.
const eventsPerRow = 64

func wanted(q api.Query, e *event.Event) bool {
	return len(q.Types) == 0 || slices.Contains(q.Types, string(e.Type))
}

// start gives the sequence number that a query's events come after.
func (f *feed) start() (int64, error) {
	q := f.query
	if q.TailRows > 0 {
		after, err := f.rowsStart(math.MaxInt64, q.TailRows)
		return max(after, q.After), err
	}
	if q.Tail == 0 {
		return q.After, nil
	}
	for e, err := range f.follower.EventsBefore(f.ctx, math.MaxInt64) {
		if err != nil || e.Sequence <= q.After {
			return q.After, err
		}
		if wanted(q, &e) {
			q.Tail--
			if q.Tail == 0 {
				return e.Sequence - 1, nil
			}
		}
	}
	return q.After, nil
}

// rowsStart looks back over some rows, and on to the prompt before them if that is near.
func (f *feed) rowsStart(before, rows int64) (after int64, err error) {
	budget := rows * eventsPerRow
	for e, err := range f.follower.EventsBefore(f.ctx, before) {
		if err != nil {
			return 0, err
		}
		isPrompt := e.Type == event.TypeTurnRequested
		if rows > 0 && (isPrompt || e.Type == event.TypeItemStarted) {
			rows--
			after = e.Sequence - 1
		}
		budget--
		if rows == 0 && isPrompt || rows > 0 && budget == 0 {
			return e.Sequence - 1, nil
		}
		if budget == 0 {
			return after, nil
		}
	}
	return 0, nil
}
