package fleet_test

import (
	"context"
	"errors"
	"maps"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"bobbin.dev/bobbin/fleet"
	"bobbin.dev/bobbin/fleet/peers"
	"bobbin.dev/bobbin/fleet/podstream"
	"bobbin.dev/bobbin/fleet/pool"
	"bobbin.dev/bobbin/store"
)

var claim = store.Claim{ID: 1, Namespace: "team", Name: "agent-1", Provider: "agent"}

// shared stands for the store: it has the claim's epoch, and carries broadcasts. The scripts run in a bubble,
// whose clock moves only when every goroutine waits.
type shared struct {
	mu       sync.Mutex
	epoch    int64
	failure  error
	replicas []*replica
}

// A replica is a Fleet whose drivers only note what they are given.
type replica struct {
	*fleet.Fleet
	shared *shared
	inbox  chan []byte
	stop   func()

	// These are guarded by shared.mu.
	cutOff bool
	cycles []fleet.Work
	states []pool.ClaimState
	woken  []string
	panics bool
}

func script(t *testing.T, replicas int, run func(*shared, []*replica)) {
	synctest.Test(t, func(t *testing.T) {
		s := &shared{}
		for range replicas {
			defer s.start(t.Context()).stop()
		}
		pass(peers.Silence)
		run(s, s.replicas)
	})
}

// pass lets time go by, and then everything that can happen without more.
func pass(length time.Duration) {
	time.Sleep(length)
	synctest.Wait()
}

func (s *shared) start(ctx context.Context) *replica {
	r := &replica{shared: s, inbox: make(chan []byte, 1000)}
	s.change(func() { s.replicas = append(s.replicas, r) })
	bus := peers.New(r, clock.RealClock{}, logr.Discard())
	r.Fleet = fleet.New(fleet.Options{Drivers: r, States: r, Bus: bus, WakeThread: r.wakeThread, Clock: clock.RealClock{}, Log: logr.Discard()})
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { _ = bus.Start(ctx) })
	r.stop = func() {
		cancel()
		running.Wait()
		r.Stop()
	}
	return r
}

func (s *shared) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (r *replica) Shared() bool { return true }

func (r *replica) Broadcast(_ context.Context, message []byte) (err error) {
	r.shared.change(func() {
		if r.cutOff {
			err = errors.New("cut off")
			return
		}
		for _, listener := range r.shared.replicas {
			if !listener.cutOff {
				listener.inbox <- message
			}
		}
	})
	return err
}

func (r *replica) Listen(ctx context.Context, listening func(), heard func([]byte)) error {
	listening()
	for {
		select {
		case message := <-r.inbox:
			heard(message)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (r *replica) wakeThread(thread types.NamespacedName) {
	r.shared.change(func() { r.woken = append(r.woken, thread.Name) })
}

func (r *replica) Report(_ store.Claim, state pool.ClaimState) {
	r.shared.change(func() { r.states = append(r.states, state) })
}

func (r *replica) Acquire(context.Context, store.Claim, *podstream.Capture) (fleet.Driver, error) {
	r.shared.mu.Lock()
	defer r.shared.mu.Unlock()
	if r.shared.failure != nil {
		return nil, r.shared.failure
	}
	r.shared.epoch++
	return &driver{replica: r, epoch: r.shared.epoch, intents: map[store.ThreadID]*fleet.Intent{}}, nil
}

func (r *replica) host() *fleet.Host { return r.HostOf(claim) }

// took gives the cycles that its drivers have run since the last call.
func (r *replica) took() (cycles []fleet.Work) {
	synctest.Wait()
	r.shared.change(func() {
		cycles = r.cycles
		r.cycles = nil
	})
	return cycles
}

func (r *replica) lastState() (state pool.ClaimState) {
	synctest.Wait()
	r.shared.change(func() { state = r.states[len(r.states)-1] })
	return state
}

func (r *replica) wakes() (woken []string) {
	synctest.Wait()
	r.shared.change(func() { woken = r.woken })
	return woken
}

type driver struct {
	*replica
	epoch   int64
	intents map[store.ThreadID]*fleet.Intent
}

func (d *driver) Epoch() int64 { return d.epoch }

func (d *driver) Stop(string) map[store.ThreadID]*fleet.Intent { return d.intents }

func (d *driver) Cycle(_ context.Context, work fleet.Work) (fleet.Result, error) {
	maps.Copy(d.intents, work.Intents)
	d.shared.mu.Lock()
	defer d.shared.mu.Unlock()
	switch {
	case d.panics:
		panic("a secret")
	case d.shared.failure != nil:
		return fleet.Result{}, d.shared.failure
	case d.epoch != d.shared.epoch:
		return fleet.Result{}, store.ErrFenced
	}
	d.cycles = append(d.cycles, work)
	return fleet.Result{State: &pool.ClaimState{}}, nil
}

// stream is a pod that has connected. Drivers here never read it.
type stream struct {
	fleet.Stream
	closedFor string
}

func (s *stream) Close(why string) { s.closedFor = why }

type observer struct{ released bool }

func (*observer) Show(fleet.View) {}

func (o *observer) Release() { o.released = true }
