package sidecar

import (
	"context"
	"sync"
)

// queue delivers items in order, without ever making the one who pushes them wait.
type queue[T any] struct {
	mu    sync.Mutex
	items []T
	ready chan struct{}
}

// newQueue delivers until ctx is done. A failed delivery means that the receiver has gone, which
// the end of the run reports.
func newQueue[T any](ctx context.Context, deliver func(T) error) *queue[T] {
	q := &queue[T]{ready: make(chan struct{}, 1)}
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-q.ready:
			}
			q.mu.Lock()
			items := q.items
			q.items = nil
			q.mu.Unlock()
			for _, item := range items {
				_ = deliver(item)
			}
		}
	}()
	return q
}

func (q *queue[T]) push(item T) {
	q.mu.Lock()
	q.items = append(q.items, item)
	q.mu.Unlock()
	select {
	case q.ready <- struct{}{}:
	default:
	}
}
