package sidecar

import (
	"context"
	"sync"
)

const windowSize = 4 << 20

// window bounds what has been sent on a connection and not yet acknowledged.
type window struct {
	mu     sync.Mutex
	frames []sentFrame
	size   int
	freed  chan struct{}
}

type sentFrame struct {
	last uint64
	size int
}

func newWindow() *window { return &window{freed: make(chan struct{}, 1)} }

func (w *window) add(last uint64, size int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.frames = append(w.frames, sentFrame{last, size})
	w.size += size
}

func (w *window) acknowledge(offset uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.frames) > 0 && w.frames[0].last <= offset {
		w.size -= w.frames[0].size
		w.frames = w.frames[1:]
	}
	select {
	case w.freed <- struct{}{}:
	default:
	}
}

// waitRoom returns when one more frame, of any size, may be sent.
func (w *window) waitRoom(ctx context.Context) error {
	for {
		w.mu.Lock()
		size := w.size
		w.mu.Unlock()
		if size < windowSize {
			return nil
		}
		select {
		case <-w.freed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
