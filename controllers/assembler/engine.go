// Package assembler is the assembler controller. For each claim it feeds the pod's journal to the
// session machine, commits what comes out, and only then acknowledges, sends commands and reports.
package assembler

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"

	"bobbin.dev/bobbin/controllers/peers"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

// Intent is what the cluster wants of a thread.
type Intent struct {
	// Name is that of the Thread object that it comes from, if it does.
	Name      string
	Spec      session.Spec
	Responses map[string]session.Response
	// Observe, if set, gets the thread's committed state from then on. It must not block.
	Observe func(View)
}

// View is a thread's committed state, under one Intent.
type View struct {
	ID store.ThreadID
	// Claim is empty for a thread that is not placed.
	Claim   string
	Report  session.Report
	Notices []session.Notice
	// Blocked is the intent's.
	Blocked session.Problem
	// Elsewhere, alone, says that another replica, or a later intent, shows the thread from now on.
	Elsewhere bool
}

// ClaimState is a claim's committed state.
type ClaimState struct {
	session.Load
	// Failure is why the store cannot be reached, while it cannot.
	Failure string
	// Synced lists the threads whose intents it has taken since the last report.
	Synced []store.ThreadID
}

// Engine holds a Host for each claim.
type Engine struct {
	Store *store.Store
	Log   logr.Logger
	// ClaimChanged is called after commits, and must not block.
	ClaimChanged func(store.Claim, ClaimState)

	// WakeThread asks for a Thread's intent, and must not block.
	WakeThread func(types.NamespacedName)

	bus       *peers.Bus
	sendState func(stateMessage)
	sendOrder func(orderMessage)
	// dropped has the ids of claims that are gone, so that a late message displaces no host of the same name.
	dropped *cache.Expiring

	mu      sync.Mutex
	hosts   map[types.NamespacedName]*Host
	stopped bool
	running sync.WaitGroup
}

// Open is the leader's. It drives a claim at once if no other replica can have it, and gives the last
// report of its driver, if there was one.
func (e *Engine) Open(claim store.Claim, isNew bool) *ClaimState {
	h := e.host(claim)
	if isNew || !e.Store.Shared() {
		h.takeOver()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.state
}

func keyOf(claim store.Claim) types.NamespacedName {
	return types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}
}

func (e *Engine) host(claim store.Claim) *Host {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.hosts == nil {
		e.hosts = map[types.NamespacedName]*Host{}
	}
	if known := e.hosts[keyOf(claim)]; known == nil || known.claim.ID != claim.ID {
		e.hosts[keyOf(claim)] = &Host{
			engine: e, claim: claim, intents: map[store.ThreadID]*Intent{}, ownership: ownership{since: time.Now()},
			log: e.Log.WithValues("namespace", claim.Namespace, "claim", claim.Name),
		}
	}
	return e.hosts[keyOf(claim)]
}

func (e *Engine) all() []*Host {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Collect(maps.Values(e.hosts))
}

func (e *Engine) drop(claim store.Claim) {
	e.dropped.Set(claim.ID, nil, time.Minute)
	e.mu.Lock()
	h := e.hosts[keyOf(claim)]
	if h != nil && h.claim.ID == claim.ID {
		delete(e.hosts, keyOf(claim))
	}
	e.mu.Unlock()
	if h != nil && h.claim.ID == claim.ID {
		h.post(func(*inbox) { h.local = false })
	}
}

// Find gives the host of a claim that the store has, whether or not this replica has heard of it.
func (e *Engine) Find(ctx context.Context, namespace, name string) (*Host, error) {
	claim, err := e.Store.Claim(ctx, namespace, name)
	if err != nil {
		return nil, err
	}
	return e.host(claim), nil
}

// Host finds an open claim's, or gives nil.
func (e *Engine) Host(namespace, claim string) *Host {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.hosts[types.NamespacedName{Namespace: namespace, Name: claim}]
}

// Retire frees the deleted threads of a claim that has no pod, and forgets the claim.
func (e *Engine) Retire(ctx context.Context, claim store.Claim) error {
	if host := e.Host(claim.Namespace, claim.Name); host != nil {
		done := make(chan error, 1)
		host.post(func(in *inbox) { in.retired = done })
		select {
		case err := <-done:
			if err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if err := e.Store.DeleteClaim(ctx, claim); err != nil {
		return err
	}
	e.Close(claim)
	return nil
}

// Close has every replica forget a claim that the store no longer has.
func (e *Engine) Close(claim store.Claim) {
	e.drop(claim)
	e.sendOrder(orderMessage{Claim: claim, Retired: true})
}

// Stop waits for the commits in progress, and starts no more.
func (e *Engine) Stop() {
	e.mu.Lock()
	e.stopped = true
	e.mu.Unlock()
	e.running.Wait()
}

func (e *Engine) spawn(run func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.stopped {
		e.running.Go(run)
	}
}

func (e *Engine) isStopped() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.stopped
}
