// Package assembler is the assembler controller. For each claim it feeds the pod's journal to the
// session machine, commits what comes out, and only then acknowledges, sends commands and reports.
package assembler

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"

	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

// Intent is what the cluster wants of a thread.
type Intent struct {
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
}

// ClaimState is a claim's committed state.
type ClaimState struct {
	session.Load
	// Err is why the store cannot be reached, while it cannot.
	Err error
	// Synced lists the threads whose intents it has taken since the last report.
	Synced []store.ThreadID
}

// Engine holds a Host for each claim.
type Engine struct {
	Store *store.Store
	Log   logr.Logger
	// ClaimChanged is called after commits, and must not block.
	ClaimChanged func(store.Claim, ClaimState)

	mu      sync.Mutex
	hosts   map[types.NamespacedName]*Host
	stopped bool
	running sync.WaitGroup
}

// Open starts to drive a claim.
func (e *Engine) Open(claim store.Claim) {
	host := &Host{engine: e, claim: claim, intents: map[store.ThreadID]*Intent{}, log: e.Log.WithValues("namespace", claim.Namespace, "claim", claim.Name)}
	e.mu.Lock()
	if e.hosts == nil {
		e.hosts = map[types.NamespacedName]*Host{}
	}
	e.hosts[types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}] = host
	e.mu.Unlock()
	host.post(func(*inbox) {})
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
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.hosts, types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name})
	return nil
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
