package fleet

import (
	"k8s.io/apimachinery/pkg/types"

	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/fleet/peers"
	"bobbin.dev/bobbin/fleet/pool"
	"bobbin.dev/bobbin/store"
)

// about names the claim of a message between replicas.
type about struct{ Claim store.Claim }

func (a about) claim() store.Claim { return a.Claim }

// The messages between replicas. Reports go from a claim's driver to everyone, and the rest to the driver.
type (
	stateNews struct {
		about
		Epoch int64
		State pool.ClaimState
	}
	factsNews struct {
		about
		Facts PodFacts
	}
	closedNews struct{ about }
	threadNews struct {
		about
		Thread store.ThreadID
	}
	// wakeNews has the driver's replica reconcile a Thread, since an intent comes from that replica's own cache.
	wakeNews struct {
		about
		Name string
	}
	// specNews carries the spec of a thread that has no object.
	specNews struct {
		about
		Thread store.ThreadID
		Spec   conversation.Spec
	}
	exportNews struct {
		about
		Thread   store.ThreadID
		Transfer string
	}
)

// topics send each kind of message to the other replicas.
type topics struct {
	state             func(stateNews)
	facts             func(factsNews)
	closed            func(closedNews)
	deleted, orphaned func(threadNews)
	wake              func(wakeNews)
	spec              func(specNews)
	export            func(exportNews)
}

type news interface{ claim() store.Claim }

// topic hands each message to its claim's host, unless the claim is gone.
func topic[T news](f *Fleet, name string, handle func(*Host, peers.ID, T)) (send func(T)) {
	return peers.Topic(f.Bus, name, func(from peers.ID, heard T) {
		if _, late := f.dropped.Get(heard.claim().ID); !late {
			handle(f.HostOf(heard.claim()), from, heard)
		}
	})
}

// driverTopic is for messages that only the claim's driver acts on.
func driverTopic[T news](f *Fleet, name string, handle func(*Host, T)) (send func(T)) {
	return topic(f, name, func(h *Host, _ peers.ID, heard T) {
		if h.Local() {
			handle(h, heard)
		}
	})
}

func (f *Fleet) subscribe() {
	f.topics = topics{
		state:    topic(f, "state", (*Host).heardState),
		facts:    topic(f, "facts", (*Host).heardFacts),
		closed:   peers.Topic(f.Bus, "closed", func(_ peers.ID, heard closedNews) { f.drop(heard.Claim) }),
		deleted:  driverTopic(f, "deleted", func(h *Host, heard threadNews) { h.Delete(heard.Thread) }),
		orphaned: driverTopic(f, "orphaned", func(h *Host, heard threadNews) { h.Orphan(heard.Thread) }),
		export:   driverTopic(f, "export", func(h *Host, heard exportNews) { h.Export(heard.Thread, heard.Transfer) }),
		spec:     driverTopic(f, "spec", func(h *Host, heard specNews) { h.Sync(heard.Thread, &Intent{Spec: heard.Spec}) }),
		wake: driverTopic(f, "wake", func(_ *Host, heard wakeNews) {
			f.WakeThread(types.NamespacedName{Namespace: heard.Claim.Namespace, Name: heard.Name})
		}),
	}
	f.Bus.OnResync(func() {
		for _, h := range f.all() {
			h.resync()
		}
	})
}

func (h *Host) heardFacts(_ peers.ID, heard factsNews) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.told = nil
	h.post(newFacts{heard.Facts})
}

// resync says again what this replica knows of the claim, and has its driver look for what it has missed.
func (h *Host) resync() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.told != nil {
		h.fleet.topics.facts(factsNews{about{h.claim}, *h.told})
	}
	if h.ownership.local {
		h.post(resyncClaim{})
	}
}

// forwardIntent passes an intent to the replica that drives the claim.
func (h *Host) forwardIntent(id store.ThreadID, intent *Intent) {
	if intent.Name == "" {
		h.fleet.topics.spec(specNews{about{h.claim}, id, intent.Spec})
		return
	}
	intent.release()
	h.fleet.topics.wake(wakeNews{about{h.claim}, intent.Name})
}
