package manager

import (
	"context"
	"time"

	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"

	"bobbin.dev/bobbin/controllers/assembler"
	"bobbin.dev/bobbin/fleet"
	"bobbin.dev/bobbin/fleet/peers"
	"bobbin.dev/bobbin/fleet/pool"
	"bobbin.dev/bobbin/store"
)

// The engine is all of the manager that does not talk to the API server. Each part calls only those above it.
type engine struct {
	clock                      clock.WithDelayedExecution
	threadWaker, providerWaker *waker
	bus                        *peers.Bus
	pools                      *pool.Pools
	assembler                  *assembler.Assembler
	fleet                      *fleet.Fleet
	claims                     *fleet.Claims
}

func newEngine(opened *store.Store, clock clock.WithDelayedExecution) engine {
	e := engine{clock: clock, threadWaker: &waker{}, providerWaker: &waker{delay: 10 * time.Millisecond}}
	e.bus = peers.New(opened, clock, ctrl.Log.WithName("peers"))
	e.pools = &pool.Pools{WakeProvider: e.providerWaker.wake, WakeThread: e.threadWaker.wake, Clock: clock}
	e.assembler = &assembler.Assembler{Store: opened, Clock: clock, WakeThread: e.threadWaker.wake}
	e.fleet = fleet.New(fleet.Options{
		Drivers: e.assembler, States: e.pools, Bus: e.bus, WakeThread: e.threadWaker.wake, Clock: clock, Log: ctrl.Log.WithName("fleet"),
	})
	e.claims = &fleet.Claims{Store: opened, Fleet: e.fleet, Pools: e.pools}
	e.providerWaker.started = func(ctx context.Context) error {
		err := e.claims.Load(ctx)
		e.pools.WakeAll()
		return err
	}
	return e
}
