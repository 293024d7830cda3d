// Package simulation runs the pool, the drivers, the sessions and a real store together, on a clock of its
// own. The cluster, its pods and their bridges are played, and every message between them takes a random time.
package simulation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"

	"bobbin.dev/bobbin/controllers/assembler"
	"bobbin.dev/bobbin/fleet/pool"
	"bobbin.dev/bobbin/store"
	. "bobbin.dev/bobbin/test/expect"
)

var provider = types.NamespacedName{Namespace: "team", Name: "agent"}

// The slowest that anything in the world can be.
const (
	slowestMessage = 300 * time.Millisecond
	longestStall   = 5 * time.Second
	slowestStart   = 20 * time.Second
	slowestTurn    = 8 * time.Second
	slowestStop    = 3 * time.Second
)

type world struct {
	*rand.Rand
	ctx    context.Context
	clock  *clocktesting.FakeClock
	agenda []happening
	store  *store.Store
	limits pool.Limits

	// These are the cluster's, and outlast a manager.
	revision int
	objects  map[string]*object
	pods     map[string]*pod
	started  []*pod
	claims   int
	// prompts has, by a turn's name, each time that it reached a bridge.
	prompts map[string][]time.Time

	*manager
}

// manager is all that a restart forgets.
type manager struct {
	pools     *pool.Pools
	assembler *assembler.Assembler
	hosts     map[string]*host
	// woken has the objects whose reconcile is on the agenda.
	woken map[types.NamespacedName]bool
	// planAgainAt is when the Provider is next reconciled if nothing wakes it.
	planAgainAt time.Time
}

type happening struct {
	at time.Time
	do func()
}

func newWorld(ctx context.Context, seed uint64, limits pool.Limits) *world {
	opened := Must(store.OpenSQLite(ctx, filepath.Join(GinkgoT().TempDir(), "store.db")))
	DeferCleanup(opened.Close)
	w := &world{
		Rand: rand.New(rand.NewPCG(seed, 0)), ctx: ctx, clock: clocktesting.NewFakeClock(time.Unix(1e9, 0)), store: opened, limits: limits,
		objects: map[string]*object{}, pods: map[string]*pod{}, prompts: map[string][]time.Time{},
	}
	w.restartManager()
	return w
}

func (w *world) now() time.Time { return w.clock.Now() }

// upTo gives a random time, which is more often short than long.
func (w *world) upTo(longest time.Duration) time.Duration {
	share := w.Float64()
	return time.Duration(share * share * float64(longest))
}

func (w *world) after(wait time.Duration, do func()) {
	at := w.now().Add(wait)
	place, _ := slices.BinarySearchFunc(w.agenda, at, func(h happening, at time.Time) int {
		if h.at.After(at) {
			return 1
		}
		return -1
	})
	w.agenda = slices.Insert(w.agenda, place, happening{at, do})
}

// inManager is after, for what dies with the manager.
func (w *world) inManager(wait time.Duration, do func()) {
	current := w.manager
	w.after(wait, func() {
		if w.manager == current {
			do()
		}
	})
}

// runUntil reports whether done came true before the limit.
func (w *world) runUntil(limit time.Duration, done func() bool) bool {
	end := w.now().Add(limit)
	for !done() {
		if len(w.agenda) == 0 || w.agenda[0].at.After(end) {
			w.clock.SetTime(end)
			return false
		}
		next := w.agenda[0]
		w.agenda = w.agenda[1:]
		w.clock.SetTime(next.at)
		next.do()
	}
	return true
}

func (w *world) pass(length time.Duration) { w.runUntil(length, func() bool { return false }) }

func (w *world) wake(key types.NamespacedName, reconcile func()) {
	if w.woken[key] {
		return
	}
	w.woken[key] = true
	w.inManager(w.upTo(slowestMessage), func() {
		delete(w.woken, key)
		reconcile()
	})
}

func (w *world) wakeProvider(types.NamespacedName) { w.wake(provider, w.reconcileProvider) }

func (w *world) wakeThread(key types.NamespacedName) {
	w.wake(key, func() { w.reconcileThread(key) })
}

func keyOf(thread string) types.NamespacedName {
	return types.NamespacedName{Namespace: provider.Namespace, Name: thread}
}

// restartManager tells the new one only of the Threads that exist, as a watch does.
func (w *world) restartManager() {
	w.manager = &manager{
		pools:     &pool.Pools{WakeProvider: w.wakeProvider, WakeThread: w.wakeThread, Clock: w.clock},
		assembler: &assembler.Assembler{Store: w.store, Clock: w.clock, WakeThread: w.wakeThread},
		hosts:     map[string]*host{}, woken: map[types.NamespacedName]bool{},
	}
	for _, claim := range Must(w.store.Claims(w.ctx)) {
		w.open(claim, false)
	}
	for _, name := range sortedKeys(w.objects) {
		if w.objects[name].exists {
			w.wakeThread(keyOf(name))
		}
	}
	for _, name := range sortedKeys(w.pods) {
		w.pods[name].reconnect()
	}
	w.wakeProvider(provider)
}

func (w *world) newClaim() string {
	w.claims++
	claim := store.Claim{Namespace: provider.Namespace, Name: fmt.Sprint("claim-", w.claims), Provider: provider.Name, Exclusive: w.limits.Slots == 1}
	w.open(Must(w.store.CreateClaim(w.ctx, claim)), true)
	return claim.Name
}
