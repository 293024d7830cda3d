package fleet

import (
	"context"
	"time"

	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/fleet/peers"
	"bobbin.dev/bobbin/fleet/pool"
)

// ownership is what a replica believes of who drives a claim.
//
// Every replica has a Host for a claim, and one of them drives it: the replica that its pod last connected
// to, or the leader if that one is gone. The epoch in the store keeps any other from committing, so a wrong
// belief costs a refused commit and nothing else.
type ownership struct {
	local bool
	// owner is the replica that last reported, if that was another. epoch is the latest known.
	owner peers.ID
	epoch int64
	// state is the driver's last report.
	state *pool.ClaimState
	// since is when this replica last drove the claim, or heard from the one that does.
	since time.Time
}

// Local reports whether this replica drives the claim.
func (h *Host) Local() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.ownership.local
}

// own has this replica drive the claim from its next cycle, which fences any other.
func (h *Host) own() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ownership.local = true
}

func (h *Host) takeOver() {
	h.own()
	h.Wake()
}

// giveUp has the worker resign.
func (h *Host) giveUp() {
	h.mu.Lock()
	h.ownership.local = false
	h.ownership.since = h.fleet.Clock.Now()
	h.mu.Unlock()
	h.Wake()
}

// acquired is called by the worker once the store has given it the claim.
func (h *Host) acquired(epoch int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if previous := h.ownership.owner; previous != 0 {
		h.log.Info("Took the claim over from another replica", "replica", previous, "epoch", epoch)
	}
	h.ownership = ownership{local: true, epoch: epoch}
}

// report is called by the worker after a commit or a failure. It tells this replica's pool and every other
// replica. The lock keeps a claim's reports in order.
func (h *Host) report(state pool.ClaimState) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ownership.state = &state
	h.fleet.States.Report(h.claim, state)
	h.fleet.topics.state(stateNews{about{h.claim}, h.ownership.epoch, state})
}

// repeatReport gives the pool the last report, which may have come before the pool had the claim.
func (h *Host) repeatReport() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if state := h.ownership.state; state != nil {
		h.fleet.States.Report(h.claim, *state)
	}
}

// heardState takes another replica's report, which also says that it drives the claim.
func (h *Host) heardState(from peers.ID, news stateNews) {
	h.mu.Lock()
	defer h.mu.Unlock()
	before := h.ownership
	// An epoch goes back only when the store loses commits. It is believed from the owner, or once that is gone.
	if news.Epoch < before.epoch && (before.local || from != before.owner && !h.fleet.Bus.Gone(before.owner)) {
		return
	}
	h.ownership = ownership{owner: from, epoch: news.Epoch, state: &news.State, since: h.fleet.Clock.Now()}
	h.fleet.States.Report(h.claim, news.State)
	if before.local {
		h.log.Info("Another replica has taken the claim over", "replica", from, "epoch", news.Epoch)
		h.Wake()
	}
}

// AdoptAbandoned takes over the claims whose drivers are gone. The leader calls it each second.
func (f *Fleet) AdoptAbandoned(context.Context) error {
	for _, h := range f.all() {
		h.mu.Lock()
		believed := h.ownership
		h.mu.Unlock()
		if believed.local || f.Clock.Since(believed.since) <= peers.Silence/2 {
			continue
		}
		// A driver that cannot reach the store cannot say so either. It reports again once it can.
		if failure := f.Bus.Failure(); failure != "" {
			f.States.Report(h.claim, pool.ClaimState{Trouble: conversation.Problem{Reason: ReasonStoreUnavailable, Message: failure}})
		} else if f.Bus.Gone(believed.owner) {
			h.takeOver()
		}
	}
	return nil
}
