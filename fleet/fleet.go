package fleet

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/clock"

	"bobbin.dev/bobbin/fleet/peers"
	"bobbin.dev/bobbin/fleet/pool"
	"bobbin.dev/bobbin/store"
)

// lateMessageWindow is how long another replica's message about a claim that is gone may still arrive.
const lateMessageWindow = time.Minute

// States takes what drivers have committed, on whichever replica they run. It must not block, nor call the Fleet.
type States interface {
	Report(store.Claim, pool.ClaimState)
}

// Options are what a Fleet works with.
type Options struct {
	Drivers Drivers
	States  States
	Bus     *peers.Bus
	// WakeThread asks for a Thread's intent, and must not block.
	WakeThread func(types.NamespacedName)
	Clock      clock.WithDelayedExecution
	Log        logr.Logger
}

// Fleet holds this replica's Host for each claim.
type Fleet struct {
	Options
	topics topics
	// dropped has the ids of claims that are gone, so that a late message displaces no host of the same name.
	dropped *cache.Expiring

	mu      sync.Mutex
	hosts   map[types.NamespacedName]*Host
	stopped bool
	running sync.WaitGroup
}

// New makes a Fleet, which must come before the bus is started.
func New(options Options) *Fleet {
	f := &Fleet{Options: options, dropped: cache.NewExpiringWithClock(options.Clock), hosts: map[types.NamespacedName]*Host{}}
	f.subscribe()
	return f
}

// Open is called by the leader for each claim, once the pool has it. It drives the claim at once if no other
// replica can have it, and otherwise gives the pool the last report of the replica that does.
func (f *Fleet) Open(claim store.Claim, isNew bool) {
	host := f.HostOf(claim)
	host.repeatReport()
	if isNew || !f.Bus.Shared() {
		host.takeOver()
	}
}

// Close has every replica forget a claim that the store no longer has.
func (f *Fleet) Close(claim store.Claim) {
	f.drop(claim)
	f.topics.closed(closedNews{about{claim}})
}

func keyOf(claim store.Claim) types.NamespacedName {
	return types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}
}

// HostOf gives the host of a claim that the store has, whether or not this replica has heard of it.
func (f *Fleet) HostOf(claim store.Claim) *Host {
	f.mu.Lock()
	defer f.mu.Unlock()
	if known := f.hosts[keyOf(claim)]; known == nil || known.claim.ID != claim.ID {
		f.hosts[keyOf(claim)] = newHost(f, claim)
	}
	return f.hosts[keyOf(claim)]
}

// Host gives the host of an open claim, or nil.
func (f *Fleet) Host(namespace, claim string) *Host {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.hosts[types.NamespacedName{Namespace: namespace, Name: claim}]
}

func (f *Fleet) all() []*Host {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Values(f.hosts))
}

func (f *Fleet) drop(claim store.Claim) {
	f.dropped.Set(claim.ID, nil, lateMessageWindow)
	f.mu.Lock()
	host := f.hosts[keyOf(claim)]
	found := host != nil && host.claim.ID == claim.ID
	if found {
		delete(f.hosts, keyOf(claim))
	}
	f.mu.Unlock()
	if found {
		host.giveUp()
	}
}

// Stop waits for the commits in progress, and starts no more.
func (f *Fleet) Stop() {
	f.mu.Lock()
	f.stopped = true
	f.mu.Unlock()
	f.running.Wait()
}

func (f *Fleet) spawn(run func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.stopped {
		f.running.Go(run)
	}
}

func (f *Fleet) isStopped() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.stopped
}
