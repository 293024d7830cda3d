package pool

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"bobbin.dev/bobbin/store"
)

// Waiter is a thread that needs a claim.
type Waiter struct {
	Thread types.NamespacedName
	ID     store.ThreadID
	Since  time.Time
}

type waiter struct {
	Waiter
	grant *member
}

// Place gives a claim for a thread, or else queues it and wakes it when there is one. A thread is only
// ever given a pod that is ready, so none is stuck with one that cannot start. The caller must Sync
// the thread on the claim's host, or Withdraw it.
func (p *Pools) Place(provider types.NamespacedName, thread Waiter) (claim string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	pool := p.pool(provider)
	w := pool.waiters[thread.Thread]
	if w != nil && w.ID != thread.ID {
		pool.withdraw(thread.Thread)
		w = nil
	}
	if w == nil {
		w = &waiter{Waiter: thread}
		pool.waiters[thread.Thread] = w
		at, _ := slices.BinarySearchFunc(pool.queue, w, func(queued, w *waiter) int {
			if queued.Since.After(w.Since) {
				return 1
			}
			return -1
		})
		pool.queue = slices.Insert(pool.queue, at, w)
		p.dispatchFor(pool, w)
		p.WakeProvider(provider)
	}
	if w.grant == nil {
		return ""
	}
	return w.grant.Name
}

// Placed says that a thread's claim is in the store.
func (p *Pools) Placed(provider, thread types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.pool(provider).waiters, thread)
}

// Withdraw takes a thread out of any queue, and gives up a claim that it was granted.
func (p *Pools) Withdraw(thread types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for provider, pool := range p.pools {
		if provider.Namespace == thread.Namespace && pool.withdraw(thread) {
			p.dispatch(pool)
			p.WakeProvider(provider)
		}
	}
}

func (p *pool) withdraw(thread types.NamespacedName) (found bool) {
	w := p.waiters[thread]
	if w == nil {
		return false
	}
	delete(p.waiters, thread)
	p.queue = slices.DeleteFunc(p.queue, func(queued *waiter) bool { return queued == w })
	if w.grant != nil {
		delete(w.grant.reserved, w.ID)
		w.grant.recheck = true
	}
	return true
}

func (p *Pools) dispatch(pool *pool) { p.dispatchFor(pool, nil) }

// dispatchFor gives free slots to the oldest waiters, and wakes all of them but the caller.
func (p *Pools) dispatchFor(pool *pool, caller *waiter) {
	for _, m := range pool.accepting {
		for len(pool.queue) > 0 && m.Known && m.Ready && m.room(pool.slots) > len(m.reserved) {
			w := pool.queue[0]
			pool.queue, w.grant = pool.queue[1:], m
			m.reserved[w.ID], m.Used, m.Needed = true, true, true
			if w != caller {
				p.WakeThread(w.Thread)
			}
		}
	}
}

// room is how many more threads the claim can take, with slots to a pod.
func (m *Member) room(slots int) int {
	if !m.suits(slots) {
		return 0
	}
	return max(0, slots-m.Busy)
}

// suits reports whether new threads may be placed on the claim.
func (m *Member) suits(slots int) bool {
	if m.Exclusive {
		return slots == 1 && !m.Used
	}
	// A volume with no thread on it is as empty as a new one would be.
	return slots > 1 && (!m.Full || !m.Needed)
}

// Accept takes, from the Provider's reconciler, the claims that may be given new threads.
func (p *Pools) Accept(provider types.NamespacedName, slots int, accepting []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	pool := p.pool(provider)
	pool.slots, pool.accepting = slots, nil
	for _, name := range accepting {
		if m := pool.members[name]; m != nil {
			pool.accepting = append(pool.accepting, m)
		}
	}
	p.dispatch(pool)
}
