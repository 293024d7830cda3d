package assembler

import (
	"context"
	"errors"
	"maps"
	"runtime/debug"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"bobbin.dev/bobbin/controllers/metrics"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

// pulse is how often a host looks at the clock while it has threads, and retries a store that failed.
const pulse = time.Second

// PodFacts is what the cluster says of a claim's pod. Each call gives all of it again.
type PodFacts struct {
	Config session.PodConfig
	// DrainUID is a pod that is about to be deleted.
	DrainUID string
	// LostUID is a pod that no longer runs, and LostCause says why.
	LostUID, LostCause string
	Explanation        session.Explanation
}

// Host drives one claim. What arrives during a commit goes into the next, so load makes commits
// larger, and not more frequent. It has a goroutine only while it has something to do.
type Host struct {
	engine *Engine
	claim  store.Claim
	log    logr.Logger

	mu            sync.Mutex
	inbox         inbox
	posted, awake bool
	ownership
	// informer says that this replica is the one that gave the facts.
	facts    PodFacts
	informer bool
	capture  capture

	// The rest belongs to the goroutine.
	timer   *time.Timer
	intents map[store.ThreadID]*Intent
	conn    *connection
	// driver is nil before the first load, and after a failure.
	driver  *driver
	retryAt time.Time
}

type inbox struct {
	// informed says that the facts are new.
	informed bool
	facts    PodFacts
	resync   bool
	intents  map[store.ThreadID]*Intent
	exports  map[store.ThreadID]string
	// conn is a new stream, which replaces the one before.
	conn    *connection
	retired chan<- error
}

// Claim is the one that the host drives.
func (h *Host) Claim() store.Claim { return h.claim }

func (in *inbox) sync(id store.ThreadID, intent *Intent) {
	if in.intents == nil {
		in.intents = map[store.ThreadID]*Intent{}
	}
	in.intents[id] = intent
}

// Sync gives a thread's latest intent. A View follows, on the replica that drives the claim.
func (h *Host) Sync(id store.ThreadID, intent *Intent) {
	if h.Local() {
		h.post(func(in *inbox) { in.sync(id, intent) })
	} else {
		h.forward(id, intent)
	}
}

// Export asks a thread to upload its volume for a fork. The caller asks until the transfer is there.
func (h *Host) Export(id store.ThreadID, transfer string) {
	if !h.Local() {
		h.engine.sendOrder(orderMessage{Claim: h.claim, Thread: id, Transfer: transfer})
		return
	}
	h.post(func(in *inbox) { in.exports = map[store.ThreadID]string{id: transfer} })
}

// Inform gives the latest facts about the pod. Every replica keeps them, since the pod may come to any.
func (h *Host) Inform(facts PodFacts) {
	h.post(func(in *inbox) { h.facts, h.informer, in.informed = facts, true, true })
	h.engine.sendOrder(orderMessage{Claim: h.claim, Facts: &facts})
}

func (h *Host) wake() { h.post(func(*inbox) {}) }

func (h *Host) post(add func(*inbox)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	add(&h.inbox)
	if h.posted = true; !h.awake {
		h.awake = true
		h.engine.spawn(h.run)
	}
}

// stayAwake reports whether there is more to do.
func (h *Host) stayAwake() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.awake = h.posted
	return h.awake
}

func (h *Host) run() {
	for !h.engine.isStopped() && h.stayAwake() {
		if h.driver != nil {
			time.Sleep(h.driver.rhythm.wait(time.Now()))
		}
		h.mu.Lock()
		in := h.inbox
		h.inbox, h.posted = inbox{}, false
		in.facts, h.local = h.facts, h.local || in.conn != nil || in.retired != nil
		local := h.local
		h.mu.Unlock()
		if maps.Copy(h.intents, in.intents); h.timer != nil {
			h.timer.Stop()
		}
		if !local {
			h.resign()
			continue
		}
		err := h.cycle(context.Background(), in)
		if in.retired != nil {
			in.retired <- err
		}
		if err != nil {
			h.fail(err)
		}
		if h.driver == nil || h.driver.hasThreads() {
			h.timer = time.AfterFunc(pulse, h.wake)
		}
	}
}

func (h *Host) cycle(ctx context.Context, in inbox) (err error) {
	// The pod sends the same record after a restart, so a crash would keep the manager down for everyone.
	defer func() {
		if recover() != nil {
			// The panic's value may hold text that is not masked.
			err = errors.New("the manager has a bug with this pod's threads; its log has the place")
			h.log.Error(err, "Recovered from a panic", "stack", string(debug.Stack()))
			in.conn.close(err.Error())
		}
	}()
	if h.driver == nil {
		if time.Now().Before(h.retryAt) && in.retired == nil {
			in.conn.close("the store cannot be reached")
			return nil
		}
		if h.driver, err = loadDriver(ctx, h); err != nil {
			in.conn.close("the store cannot be reached")
			return err
		}
		if h.engine.Store.Shared() {
			h.dropIntentsBut(in.intents)
		}
		in.intents, in.resync = maps.Clone(h.intents), true
	}
	if err = h.driver.cycle(ctx, in); err != nil {
		in.conn.close("the store cannot be reached")
	}
	return err
}

// dropIntentsBut is for a store that may have come back without its last commits. Only a fresh intent says
// what status has shown, and a new driver asks for those.
func (h *Host) dropIntentsBut(fresh map[store.ThreadID]*Intent) {
	for id, intent := range h.intents {
		if intent.Name != "" && fresh[id] == nil {
			intent.show(View{Elsewhere: true})
			delete(h.intents, id)
		}
	}
}

// fail throws away all that is not committed. The pod's journal and the intents still have it.
func (h *Host) fail(err error) {
	if errors.Is(err, store.ErrFenced) && h.engine.Store.Shared() || errors.Is(err, store.ErrNotFound) && h.driver == nil {
		h.mu.Lock()
		h.local, h.since = false, time.Now()
		h.mu.Unlock()
		if h.driver == nil {
			h.engine.drop(h.claim)
		}
		h.resign()
		return
	}
	h.log.Error(err, "Could not drive the claim; trying again")
	metrics.StoreErrors.Inc()
	h.conn.close("the store cannot be reached")
	h.conn, h.driver, h.retryAt = nil, nil, time.Now().Add(pulse)
	h.reportState(ClaimState{Failure: err.Error()})
}
