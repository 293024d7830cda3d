package store

import (
	"context"
	"iter"
	"maps"
	"slices"
	"sync"

	"bobbin.dev/bobbin/assembler/event"
)

// maxHandedBytes bounds what waits for a follower. One that falls further behind reads the database.
const maxHandedBytes = 64 << 10

// A Follower reads a thread's events as they are committed. This replica's commits hand it their
// chunks, so one that keeps up costs no query. It is for one goroutine.
type Follower struct {
	// Committed gets a value after a commit adds events. Commits that are not read yet share one.
	Committed <-chan struct{}

	reader
	signal chan struct{}

	// The rest is guarded by the store's followers. handed has all that was committed since the last
	// read, unless missed is set.
	handed []chunk
	size   int
	missed bool
}

type followers struct {
	mu       sync.Mutex
	byThread map[ThreadID]map[*Follower]bool
}

// Follow starts following a thread. The caller stops it.
//
// Followers share one copy of a large event, which they must not modify, nor keep once they have asked
// for the next. If one is slow over it while others wait for memory, the store calls evict from another
// goroutine, and the caller should then stop reading.
func (s *Store) Follow(id ThreadID, evict func()) *Follower {
	signal := make(chan struct{}, 1)
	f := &Follower{Committed: signal, reader: reader{store: s, id: id, evict: evict}, signal: signal, missed: true}
	all := &s.followers
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byThread == nil {
		all.byThread = map[ThreadID]map[*Follower]bool{}
	}
	if all.byThread[id] == nil {
		all.byThread[id] = map[*Follower]bool{}
	}
	all.byThread[id][f] = true
	return f
}

// Stop releases the follower.
func (f *Follower) Stop() {
	all := &f.store.followers
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byThread[f.id], f)
	if len(all.byThread[f.id]) == 0 {
		delete(all.byThread, f.id)
	}
}

// EventsAfter is like Store.EventsAfter, for a caller that has read up to sequence. It shares large events.
func (f *Follower) EventsAfter(ctx context.Context, sequence int64) iter.Seq2[event.Event, error] {
	f.store.followers.mu.Lock()
	handed, missed := f.handed, f.missed
	f.handed = nil
	f.size = 0
	f.missed = false
	f.store.followers.mu.Unlock()
	chunks := func(yield func(listedChunk, error) bool) {
		for _, c := range handed {
			if !yield(listedChunk{c, len(c.data)}, nil) {
				return
			}
		}
	}
	// Another replica's commit may have come between, with its notice still on the way.
	if missed || !continues(handed, sequence) {
		chunks = f.chunks(ctx, chunksAfter, sequence)
	}
	return f.events(ctx, chunks, slices.All, above(sequence))
}

// EventsBefore is like Store.EventsBefore, but shares large events with other followers.
func (f *Follower) EventsBefore(ctx context.Context, sequence int64) iter.Seq2[event.Event, error] {
	return f.eventsBefore(ctx, sequence)
}

func continues(chunks []chunk, sequence int64) bool {
	for _, c := range chunks {
		if c.firstSequence > sequence+1 {
			return false
		}
		sequence = max(sequence, c.lastSequence)
	}
	return len(chunks) > 0
}

// wakeAll sends every follower back to the database. Call it when notices of commits may have been missed.
func (all *followers) wakeAll() {
	all.mu.Lock()
	ids := slices.Collect(maps.Keys(all.byThread))
	all.mu.Unlock()
	for _, id := range ids {
		all.wake(id, nil)
	}
}

// wake signals a thread's followers, and hands them a commit's chunks. With nil chunks they read the database.
func (all *followers) wake(id ThreadID, chunks []chunk) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for f := range all.byThread[id] {
		for _, c := range chunks {
			f.size += cap(c.data)
		}
		f.missed = f.missed || chunks == nil || f.size > maxHandedBytes
		if f.missed {
			f.handed = nil
		} else {
			f.handed = append(f.handed, chunks...)
		}
		select {
		case f.signal <- struct{}{}:
		default:
		}
	}
}
