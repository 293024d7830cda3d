package store

import (
	"maps"
	"slices"
	"sync"
)

type followers struct {
	mu       sync.Mutex
	byThread map[ThreadID]map[chan struct{}]bool
}

// Follow returns a channel that gets a value after a commit adds events to a thread. Commits that a
// follower has not caught up with share one value. Call it before reading, so that none is missed.
func (s *Store) Follow(id ThreadID) (committed <-chan struct{}, stop func()) {
	f, signal := &s.followers, make(chan struct{}, 1)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byThread == nil {
		f.byThread = map[ThreadID]map[chan struct{}]bool{}
	}
	if f.byThread[id] == nil {
		f.byThread[id] = map[chan struct{}]bool{}
	}
	f.byThread[id][signal] = true
	return signal, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if delete(f.byThread[id], signal); len(f.byThread[id]) == 0 {
			delete(f.byThread, id)
		}
	}
}

// wakeAll is for when commits may have been missed.
func (f *followers) wakeAll() {
	f.mu.Lock()
	ids := slices.Collect(maps.Keys(f.byThread))
	f.mu.Unlock()
	for _, id := range ids {
		f.wake(id)
	}
}

func (f *followers) wake(id ThreadID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for signal := range f.byThread[id] {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
}
