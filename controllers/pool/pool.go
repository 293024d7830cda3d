// Package pool places threads on claims, and plans which of a Provider's pods should run.
package pool

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"bobbin.dev/bobbin/controllers/assembler"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

// Pools has the leader's view of every Provider's claims and waiting threads. The store has all of it
// that must last.
type Pools struct {
	Engine *assembler.Engine
	// WakeProvider and WakeThread ask for a reconcile, and must not block.
	WakeProvider, WakeThread func(types.NamespacedName)
	// TroubleChanged is called, on every replica, when the reason why a Provider's threads wait has changed.
	TroubleChanged func(types.NamespacedName)

	sendTrouble func(troubleMessage)

	mu     sync.Mutex
	pools  map[types.NamespacedName]*pool
	loaded bool
}

type pool struct {
	slots   int
	members map[string]*member
	// accepting are the members that the last plan left open to new threads, in the order to fill them.
	accepting []*member
	// queue is sorted by Since. A waiter with a grant is only in waiters.
	queue   []*waiter
	waiters map[types.NamespacedName]*waiter
	trouble Trouble
}

type member struct {
	Member
	// reserved are the threads that were given the claim, and that its load does not count yet.
	reserved map[store.ThreadID]bool
	// recheck says that Needed may be out of date.
	recheck bool
}

// Member is a claim and its state.
type Member struct {
	store.Claim
	session.Load
	// Known is false until its host has reported, and while Failure says why it cannot.
	Known   bool
	Failure string
	// Needed says that a thread that is not deleted lives on it.
	Needed bool
	// Since is when it last became busy, idle or ready.
	Since time.Time
}

// Load opens the claims that the store has. The first call does the work.
func (p *Pools) Load(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.loaded {
		return nil
	}
	return p.load(ctx)
}

// Reload follows a store that may have lost its last commits, and with them a claim.
func (p *Pools) Reload(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.load(ctx)
}

func (p *Pools) load(ctx context.Context) error {
	claims, err := p.Engine.Store.Claims(ctx)
	if err != nil {
		return err
	}
	stored := map[int64]bool{}
	for _, claim := range claims {
		stored[claim.ID] = true
	}
	for _, pool := range p.pools {
		for _, m := range pool.members {
			if !stored[m.ID] {
				p.lose(pool, m)
			}
		}
	}
	for _, claim := range claims {
		if p.pool(providerOf(claim)).members[claim.Name] == nil {
			p.add(claim, false)
		}
	}
	p.loaded = true
	return nil
}

func (p *Pools) lose(pool *pool, m *member) {
	delete(pool.members, m.Name)
	pool.accepting = slices.DeleteFunc(pool.accepting, func(other *member) bool { return other == m })
	maps.DeleteFunc(pool.waiters, func(_ types.NamespacedName, w *waiter) bool { return w.grant == m })
	p.Engine.Close(m.Claim)
	p.WakeProvider(providerOf(m.Claim))
}

func (p *Pools) pool(provider types.NamespacedName) *pool {
	if p.pools == nil {
		p.pools = map[types.NamespacedName]*pool{}
	}
	if p.pools[provider] == nil {
		p.pools[provider] = &pool{members: map[string]*member{}, waiters: map[types.NamespacedName]*waiter{}}
	}
	return p.pools[provider]
}

func providerOf(claim store.Claim) types.NamespacedName {
	return types.NamespacedName{Namespace: claim.Namespace, Name: claim.Provider}
}

func (p *Pools) add(claim store.Claim, isNew bool) {
	m := &member{Member: Member{Claim: claim, Since: time.Now()}, reserved: map[store.ThreadID]bool{}, recheck: true}
	if p.pool(providerOf(claim)).members[claim.Name] = m; isNew {
		m.recheck = claim.Used
	}
	if state := p.Engine.Open(claim, isNew); state != nil {
		m.take(*state)
	}
	p.WakeProvider(providerOf(claim))
}

func (m *member) take(state assembler.ClaimState) {
	if m.Known, m.Failure = state.Failure == "", state.Failure; m.Known {
		if (m.Busy == 0) != (state.Busy == 0) || m.Ready != state.Ready {
			m.Since = time.Now()
		}
		m.Load, m.recheck = state.Load, m.recheck || m.Cleanup && !state.Cleanup
	}
	for _, id := range state.Synced {
		delete(m.reserved, id)
	}
}

// Ensure records a claim, unless its Provider has one of that name.
func (p *Pools) Ensure(ctx context.Context, claim store.Claim) (store.Claim, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if known := p.pool(providerOf(claim)).members[claim.Name]; known != nil {
		return known.Claim, nil
	}
	claim, err := p.Engine.Store.CreateClaim(ctx, claim)
	if err == nil {
		p.add(claim, true)
	}
	return claim, err
}

// Remove forgets a claim that has no pod, after deleteVolume has succeeded. It leaves one that a
// thread needs.
func (p *Pools) Remove(ctx context.Context, claim store.Claim, deleteVolume func() error) error {
	needed, err := p.Engine.Store.ClaimNeeded(ctx, claim)
	if err != nil || needed {
		p.Recheck(providerOf(claim), claim.Name)
		return err
	}
	if err := deleteVolume(); err != nil {
		return err
	}
	if err := p.Engine.Retire(ctx, claim); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.pool(providerOf(claim)).members, claim.Name)
	return nil
}

// Recheck says that a thread has left a claim, or come to it other than through Place.
func (p *Pools) Recheck(provider types.NamespacedName, claim string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m := p.pool(provider).members[claim]; m != nil {
		m.recheck = true
		p.WakeProvider(provider)
	}
}

// ClaimChanged takes a host's report.
func (p *Pools) ClaimChanged(claim store.Claim, state assembler.ClaimState) {
	p.mu.Lock()
	defer p.mu.Unlock()
	pool := p.pools[providerOf(claim)]
	if pool == nil || pool.members[claim.Name] == nil {
		return
	}
	pool.members[claim.Name].take(state)
	p.dispatch(pool)
	p.WakeProvider(providerOf(claim))
}

// Snapshot is a copy of one Provider's pool.
type Snapshot struct {
	// Members are sorted by name. Their Busy counts the threads that are on their way.
	Members []Member
	// Waiting has, oldest first, when each thread without a claim began to wait.
	Waiting []time.Time
}

// Snapshot copies a Provider's pool.
func (p *Pools) Snapshot(ctx context.Context, provider types.NamespacedName) (s Snapshot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	pool := p.pool(provider)
	for m := range maps.Values(pool.members) {
		if m.recheck && len(m.reserved) == 0 {
			// While the store cannot say, the claim is kept.
			needed, err := p.Engine.Store.ClaimNeeded(ctx, m.Claim)
			m.recheck, m.Needed, m.Used = err != nil, needed || err != nil, m.Used || needed
		}
		copied := m.Member
		copied.Busy += len(m.reserved)
		s.Members = append(s.Members, copied)
	}
	slices.SortFunc(s.Members, func(a, b Member) int { return cmp.Compare(a.Name, b.Name) })
	for _, w := range pool.queue {
		s.Waiting = append(s.Waiting, w.Since)
	}
	return s
}

// WakeAll asks for a reconcile of every Provider that has claims, since some may no longer exist.
func (p *Pools) WakeAll(ctx context.Context) error {
	err := p.Load(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	for provider := range p.pools {
		p.WakeProvider(provider)
	}
	return err
}
