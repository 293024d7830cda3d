// Package assembler is the assembler controller. For each claim it feeds the pod's journal to the session
// machine, commits what comes out, and only then acknowledges, sends commands and writes status.
package assembler

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"bobbin.dev/bobbin/fleet"
	"bobbin.dev/bobbin/fleet/podstream"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

// Assembler makes the drivers of claims, and the drafts of threads that have no claim.
type Assembler struct {
	Store *store.Store
	Clock clock.WithDelayedExecution
	// WakeThread asks for a Thread's intent, and must not block.
	WakeThread func(types.NamespacedName)
}

// Acquire implements fleet.Drivers.
func (a *Assembler) Acquire(ctx context.Context, claim store.Claim, capture *podstream.Capture) (fleet.Driver, error) {
	acquired, err := a.Store.Acquire(ctx, claim)
	if err != nil {
		return nil, fmt.Errorf("taking its lease: %w", err)
	}
	machine, err := session.RestoreClaim(claim.Provider, session.SavedClaim(acquired.ClaimState), a.Clock.Now())
	if err != nil {
		return nil, err
	}
	return &driver{
		assembler: a, claim: claim, capture: capture, machine: machine,
		ledger:  ledger{lease: acquired.Lease, cursor: acquired.Cursor, outbox: acquired.Commands},
		threads: map[store.ThreadID]*hosted{}, intents: map[store.ThreadID]*fleet.Intent{}, unapplied: map[store.ThreadID]bool{},
	}, nil
}
