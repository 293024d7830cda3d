package fleet

import (
	"cmp"
	"context"
	"reflect"
	"sync"

	"github.com/go-logr/logr"

	"bobbin.dev/bobbin/assembler/mask"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/fleet/podstream"
	"bobbin.dev/bobbin/store"
)

// Host is the address of one claim on this replica. Any goroutine may call it, and none of its methods waits
// for a commit, apart from Retire. It passes each message to its own worker if this replica drives the claim,
// and to the other replicas if not.
type Host struct {
	fleet   *Fleet
	claim   store.Claim
	log     logr.Logger
	capture podstream.Capture
	mailbox mailbox
	worker  worker

	mu        sync.Mutex
	ownership ownership
	// told is the last facts that this replica found, and nil if another has given later ones.
	told *PodFacts
}

func newHost(fleet *Fleet, claim store.Claim) *Host {
	h := &Host{fleet: fleet, claim: claim, log: fleet.Log.WithValues("namespace", claim.Namespace, "claim", claim.Name)}
	h.ownership.since = fleet.Clock.Now()
	h.worker.host = h
	return h
}

// Claim is the one that the host stands for.
func (h *Host) Claim() store.Claim { return h.claim }

// Capture gives the latest records of the claim's pod, with the masker that they must go through.
func (h *Host) Capture() ([]stream.Record, *mask.Masker) { return h.capture.Records() }

// Sync gives a thread's latest intent. A View follows, on the replica that drives the claim.
func (h *Host) Sync(id store.ThreadID, intent *Intent) {
	if h.Local() {
		h.post(syncThread{id, intent})
	} else {
		h.forwardIntent(id, intent)
	}
}

// Delete says that a thread has its tombstone, so its turn is to be stopped and its workspace freed.
func (h *Host) Delete(id store.ThreadID) {
	if h.Local() {
		h.post(deleteThread{id})
	} else {
		h.fleet.topics.deleted(threadNews{about{h.claim}, id})
	}
}

// Orphan says that a thread's object is gone without a tombstone, so no further turn is to start.
func (h *Host) Orphan(id store.ThreadID) {
	if h.Local() {
		h.post(orphanThread{id})
	} else {
		h.fleet.topics.orphaned(threadNews{about{h.claim}, id})
	}
}

// Export asks a thread to upload its volume for a fork. The caller asks until the transfer is there.
func (h *Host) Export(id store.ThreadID, transfer string) {
	if h.Local() {
		h.post(exportVolume{id, transfer})
	} else {
		h.fleet.topics.export(exportNews{about{h.claim}, id, transfer})
	}
}

// Inform gives the latest facts about the pod, and does nothing if they are those that it gave last. Every
// replica keeps them, since the pod may come to any. An explanation stays until there is another, since the
// cluster forgets it with the pod.
func (h *Host) Inform(facts PodFacts) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.told != nil {
		facts.Explanation = cmp.Or(facts.Explanation, h.told.Explanation)
		if reflect.DeepEqual(facts, *h.told) {
			return
		}
	}
	h.told = &facts
	h.post(newFacts{facts})
	h.fleet.topics.facts(factsNews{about{h.claim}, facts})
}

// Attach takes the stream of a pod that has said hello, and has this replica drive the claim.
func (h *Host) Attach(from Stream) { h.post(newStream{from}) }

// Wake says that the stream has something to take, or has closed.
func (h *Host) Wake() { h.post(nil) }

// Retire frees the threads of a claim whose volume is gone, and returns once that is committed.
func (h *Host) Retire(ctx context.Context) error {
	done := make(chan error, 1)
	h.post(retireClaim{done})
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (h *Host) post(m message) {
	if asleep := h.mailbox.put(m); asleep {
		h.fleet.spawn(h.worker.run)
	}
}
