package assembler

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"

	"bobbin.dev/bobbin/controllers/peers"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

// Every replica has a Host for a claim, and one of them drives it: the replica that its pod last connected
// to, or the leader if that one is gone. The epoch in the store keeps any other from committing. The
// messages here only save them from trying, and carry orders from the leader and loads back to it.

// ownership is what a replica believes of who drives a claim.
type ownership struct {
	local bool
	owner peers.ID
	epoch int64
	// state is the driver's last report, and since when it has not been this replica's.
	state *ClaimState
	since time.Time
}

type stateMessage struct {
	Claim store.Claim
	Epoch int64
	State ClaimState
}

// orderMessage has one order for a claim's driver.
type orderMessage struct {
	Claim   store.Claim
	Facts   *PodFacts `json:",omitempty"`
	Retired bool      `json:",omitempty"`
	// A thread is to be reconciled by its Name, given a Spec that no Thread object has, or exported.
	Thread   store.ThreadID `json:",omitempty"`
	Name     string         `json:",omitempty"`
	Spec     *session.Spec  `json:",omitempty"`
	Transfer string         `json:",omitempty"`
}

// Join connects the engine to its peers. It comes before any other call.
func (e *Engine) Join(bus *peers.Bus) {
	e.bus, e.dropped = bus, cache.NewExpiring()
	e.sendState = peers.Topic(bus, "state", func(from peers.ID, m stateMessage) {
		if _, late := e.dropped.Get(m.Claim.ID); !late {
			e.host(m.Claim).heardState(from, m)
		}
	})
	e.sendOrder = peers.Topic(bus, "order", func(_ peers.ID, m orderMessage) {
		if _, late := e.dropped.Get(m.Claim.ID); !late {
			e.heardOrder(m)
		}
	})
	bus.OnResync(func() {
		for _, h := range e.all() {
			h.resync()
		}
	})
}

// Local reports whether this replica drives the claim.
func (h *Host) Local() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.local
}

// takeOver has this replica drive the claim, fencing any other.
func (h *Host) takeOver() { h.post(func(*inbox) { h.local = true }) }

// AdoptOrphans takes over the claims whose drivers are gone. The leader calls it now and then.
func (e *Engine) AdoptOrphans(context.Context) error {
	for _, h := range e.all() {
		h.mu.Lock()
		remote, owner := !h.local && time.Since(h.since) > peers.Silence/2, h.owner
		h.mu.Unlock()
		// A driver that cannot reach the store cannot say so either. It reports again once it can.
		if failure := e.bus.Failure(); remote && failure != "" {
			e.ClaimChanged(h.claim, ClaimState{Failure: failure})
		} else if remote && e.bus.Gone(owner) {
			h.takeOver()
		}
	}
	return nil
}

// reportState is the driver's.
func (h *Host) reportState(state ClaimState) {
	h.mu.Lock()
	h.state = &state
	epoch := h.epoch
	h.mu.Unlock()
	h.engine.ClaimChanged(h.claim, state)
	h.engine.sendState(stateMessage{h.claim, epoch, state})
}

func (h *Host) heardState(from peers.ID, m stateMessage) {
	h.mu.Lock()
	stale, wasLocal := m.Epoch < h.epoch && (h.local || from != h.owner && !h.engine.bus.Gone(h.owner)), h.local
	if !stale {
		h.ownership = ownership{owner: from, epoch: m.Epoch, state: &m.State, since: time.Now()}
	}
	h.mu.Unlock()
	if stale {
		return
	}
	if h.engine.ClaimChanged(h.claim, m.State); wasLocal {
		h.wake()
	}
}

func (e *Engine) heardOrder(m orderMessage) {
	if m.Retired {
		e.drop(m.Claim)
		return
	}
	switch h := e.host(m.Claim); {
	case m.Facts != nil:
		h.post(func(in *inbox) { h.facts, h.informer, in.informed = *m.Facts, false, true })
	case !h.Local():
	case m.Spec != nil:
		h.Sync(m.Thread, &Intent{Spec: *m.Spec})
	case m.Transfer != "":
		h.Export(m.Thread, m.Transfer)
	default:
		e.WakeThread(types.NamespacedName{Namespace: m.Claim.Namespace, Name: m.Name})
	}
}

func (h *Host) resync() {
	h.mu.Lock()
	facts, informer, local := h.facts, h.informer, h.local
	h.mu.Unlock()
	if informer {
		h.engine.sendOrder(orderMessage{Claim: h.claim, Facts: &facts})
	}
	if local {
		h.post(func(in *inbox) { in.resync = true })
	}
}

// catchUp gets what a driver may have missed: the intents of its Threads, and their deletions.
func (d *driver) catchUp(ctx context.Context, in *inbox) error {
	records, err := d.engine.Store.ActiveRecords(ctx, d.claim)
	if err != nil {
		return err
	}
	for _, record := range records {
		if err := d.change(ctx, record.ID, func(*session.Thread) {}); err != nil {
			return err
		}
		if known := d.intents[record.ID]; record.Deleted() && (known == nil || known.Name != "") {
			d.intents[record.ID] = &Intent{Spec: session.Spec{Deleted: true}}
			in.sync(record.ID, d.intents[record.ID])
		}
	}
	if d.load = nil; !d.engine.Store.Shared() {
		return nil
	}
	names, err := d.engine.Store.NamesOn(ctx, d.claim)
	for _, name := range names {
		d.engine.WakeThread(types.NamespacedName{Namespace: d.claim.Namespace, Name: name})
	}
	return err
}

// forward passes an intent to the replica that drives the claim.
func (h *Host) forward(id store.ThreadID, intent *Intent) {
	if intent.Name == "" {
		h.engine.sendOrder(orderMessage{Claim: h.claim, Thread: id, Spec: &intent.Spec})
		return
	}
	intent.show(View{Elsewhere: true})
	h.engine.sendOrder(orderMessage{Claim: h.claim, Thread: id, Name: intent.Name})
}

// resign leaves the claim, and the status of its threads, to another replica.
func (h *Host) resign() {
	h.conn.close("another replica drives the claim")
	// The new driver may have looked for its threads before one of these was placed.
	for id, intent := range h.intents {
		h.forward(id, intent)
	}
	h.conn, h.driver = nil, nil
	clear(h.intents)
}
