package session

import (
	"cmp"
	"slices"
	"time"
)

// seat gives the free slots to the longest waiters, and has idle sessions make room for the rest.
func (c *Claim) seat(waiters []*Thread) {
	var idle []*Thread
	c.freeSlots = c.config.Slots
	leaving := 0
	for _, t := range c.threads {
		if t.state.Session == nil {
			continue
		}
		c.freeSlots--
		if t.displaced {
			leaving++
		} else if t.idle() {
			idle = append(idle, t)
		}
	}
	since := func(t *Thread) time.Time { return cmp.Or(t.state.WaitingSince, c.now) }
	slices.SortFunc(waiters, func(a, b *Thread) int { return cmp.Or(since(a).Compare(since(b)), cmp.Compare(a.id, b.id)) })
	unseated := 0
	for _, t := range waiters {
		t.step()
		if t.state.Session == nil && t.wantsSession() {
			unseated++
		}
	}
	if !c.ready() || c.state.Draining {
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
	for _, t := range idle[:min(len(idle), max(0, unseated-c.freeSlots-leaving))] {
		t.displaced = true
		t.step()
	}
}

func (c *Claim) takeSlot() bool {
	if c.freeSlots <= 0 {
		return false
	}
	c.freeSlots--
	return true
}
