package session

import (
	"cmp"
	"slices"
	"time"
)

// seat gives the free slots to the longest waiters, and has idle sessions make room for the rest.
func (p *Pod) seat(waiters []*Thread) {
	var idle []*Thread
	p.freeSlots = p.config.Slots
	leaving := 0
	for _, t := range p.threads {
		if t.state.Session == nil {
			continue
		}
		if p.freeSlots--; t.displaced {
			leaving++
		} else if t.idle() {
			idle = append(idle, t)
		}
	}
	since := func(t *Thread) time.Time { return cmp.Or(t.state.WaitingSince, p.now) }
	slices.SortFunc(waiters, func(a, b *Thread) int { return cmp.Or(since(a).Compare(since(b)), cmp.Compare(a.id, b.id)) })
	unseated := 0
	for _, t := range waiters {
		if t.step(); t.state.Session == nil && t.wantsSession() {
			unseated++
		}
	}
	if !p.ready() || p.state.Draining {
		return
	}
	// A session that cannot be resumed goes last, since its agent forgets the conversation.
	rank := func(t *Thread) int {
		if t.state.Session.Restorable {
			return 0
		}
		return 1
	}
	slices.SortFunc(idle, func(a, b *Thread) int {
		return cmp.Or(rank(a)-rank(b), a.state.Session.IdleSince.Compare(b.state.Session.IdleSince), cmp.Compare(a.id, b.id))
	})
	for _, t := range idle[:min(len(idle), max(0, unseated-p.freeSlots-leaving))] {
		t.displaced = true
		t.step()
	}
}

func (p *Pod) takeSlot() bool {
	if p.freeSlots <= 0 {
		return false
	}
	p.freeSlots--
	return true
}

// Load is what a pool needs to know of a claim.
type Load struct {
	// PodUID and Revision are those of the latest pod that connected, unless it is gone.
	PodUID, Revision string
	// Ready says that the pod can take a turn now.
	Ready, Draining bool
	// Full says that the volume has too little room for another thread.
	Full bool
	// Bridge has its capabilities narrowed.
	Bridge Bridge
	// Busy counts the threads that need a slot and cannot be displaced.
	Busy int
	// WaitingSince is when the longest waiter among them began to wait.
	WaitingSince time.Time
	// InFlight says that ending the run now would cut something short.
	InFlight bool
	// Pinned says that the pod holds a session that could not be resumed.
	Pinned bool
	// Cleanup says that the workspace of a deleted or expired thread is still there.
	Cleanup bool
	// Asks counts the requests that wait for a person.
	Asks int
}

// Load describes the pod as it was last taken.
func (p *Pod) Load() Load {
	load := Load{Ready: p.ready() && !p.state.Draining, Draining: p.state.Draining, Full: p.state.Full, Bridge: p.state.Bridge}
	load.Bridge.Capabilities = p.capabilities()
	if !p.state.Gone {
		load.PodUID, load.Revision = p.state.UID, p.state.Revision
	}
	for _, t := range p.threads {
		inFlight := t.inFlight()
		if t.wantsPod() || inFlight && !t.displaced {
			load.Busy++
		}
		if since := t.state.WaitingSince; !since.IsZero() && (load.WaitingSince.IsZero() || since.Before(load.WaitingSince)) {
			load.WaitingSince = since
		}
		s := t.state.Session
		load.InFlight = load.InFlight || inFlight
		load.Pinned = load.Pinned || s != nil && s.Open && !s.Restorable
		load.Cleanup = load.Cleanup || t.needsCleanup()
		load.Asks += len(t.state.Asks)
	}
	return load
}
