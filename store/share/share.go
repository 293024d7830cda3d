// Package share lets many readers hold one copy of a large value, and bounds all such values together.
package share

import (
	"context"
	"sync"
	"time"
)

// Large is the size in bytes above which a value is worth sharing. A reader keeps smaller ones to itself,
// and so never waits for them.
const Large = 512 << 10

// These are the settings of the pools that serve followers.
const (
	Limit = 128 << 20
	// Patience is well under the time for which the timeline's clients let a connection be silent.
	Patience = 10 * time.Second
)

// A Pool holds each value for as long as some reader uses it. It loads one value at a time, so its
// memory is at most its limit and one more value. It is safe for concurrent use.
type Pool[K comparable, V any] struct {
	limit    int
	patience time.Duration

	mu      sync.Mutex
	values  map[K]*held[V]
	size    int
	loading bool
	// changed is closed, and replaced, whenever a waiting reader may be able to go on.
	changed chan struct{}
}

type held[V any] struct {
	value   V
	size    int
	readers map[*reader]bool
}

type reader struct {
	since time.Time
	evict func()
}

// NewPool returns a Pool for limit bytes. A single value may be larger. While a reader waits for room,
// the Pool evicts those that have held a value for longer than patience.
func NewPool[K comparable, V any](limit int, patience time.Duration) *Pool[K, V] {
	return &Pool[K, V]{limit: limit, patience: patience, values: map[K]*held[V]{}, changed: make(chan struct{})}
}

// Get returns the value of key. If no other reader holds it, Get calls load, which returns the value and
// its size, and then waits for room. The caller must not modify the value, and must call release when it
// is done with it, before it asks this Pool for another.
//
// The Pool may call evict once, from another goroutine and never after release, to make the caller
// release the value soon. evict must not call the Pool.
func (p *Pool[K, V]) Get(ctx context.Context, key K, evict func(), load func() (V, int, error)) (value V, release func(), err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.values[key] == nil && p.loading {
		if err := p.wait(ctx, nil); err != nil {
			return value, nil, err
		}
	}
	if p.values[key] == nil {
		if err := p.add(ctx, key, load); err != nil {
			return value, nil, err
		}
	}
	h := p.values[key]
	r := &reader{since: time.Now(), evict: evict}
	h.readers[r] = true
	return h.value, func() { p.release(key, r) }, nil
}

// add is called with the lock held, and gives it up while it loads and waits.
func (p *Pool[K, V]) add(ctx context.Context, key K, load func() (V, int, error)) error {
	p.loading = true
	defer func() {
		p.loading = false
		p.announce()
	}()
	value, size, err := p.loadUnlocked(load)
	if err != nil {
		return err
	}
	for p.size > 0 && p.size+size > p.limit {
		p.evictSlowReaders()
		if err := p.wait(ctx, time.After(p.patience/10)); err != nil {
			return err
		}
	}
	p.values[key] = &held[V]{value: value, size: size, readers: map[*reader]bool{}}
	p.size += size
	return nil
}

func (p *Pool[K, V]) loadUnlocked(load func() (V, int, error)) (V, int, error) {
	p.mu.Unlock()
	defer p.mu.Lock()
	return load()
}

// wait gives up the lock until the Pool changes, timeout fires or ctx ends.
func (p *Pool[K, V]) wait(ctx context.Context, timeout <-chan time.Time) error {
	changed := p.changed
	p.mu.Unlock()
	defer p.mu.Lock()
	select {
	case <-changed:
	case <-timeout:
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (p *Pool[K, V]) announce() {
	close(p.changed)
	p.changed = make(chan struct{})
}

func (p *Pool[K, V]) evictSlowReaders() {
	for _, h := range p.values {
		for r := range h.readers {
			if r.evict != nil && time.Since(r.since) >= p.patience {
				r.evict()
				r.evict = nil
			}
		}
	}
}

func (p *Pool[K, V]) release(key K, r *reader) {
	p.mu.Lock()
	defer p.mu.Unlock()
	h := p.values[key]
	delete(h.readers, r)
	if len(h.readers) == 0 {
		delete(p.values, key)
		p.size -= h.size
		p.announce()
	}
}
