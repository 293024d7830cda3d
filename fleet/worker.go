package fleet

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"k8s.io/utils/clock"

	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/fleet/pool"
	"bobbin.dev/bobbin/store"
)

// Pulse is how often a claim that has threads looks at the clock, and how soon one that failed is tried again.
const Pulse = time.Second

// Why a claim cannot be driven.
const (
	ReasonStoreUnavailable = "StoreUnavailable"
	ReasonManagerBug       = "ManagerBug"
)

// errPanic stands in for a panic's value, which may hold text that is not masked.
var errPanic = errors.New("the manager has a bug with this pod's threads; its log has the place")

// A worker is the part of a Host that belongs to its goroutine. It turns messages into cycles of a Driver.
type worker struct {
	host *Host
	// driver is nil while another replica drives the claim, and after a failure.
	driver Driver
	// work is what no driver has been given yet.
	work    Work
	retired []chan<- error

	timer   clock.Timer
	beat    time.Duration
	retryAt time.Time
}

func (w *worker) run() {
	fleet := w.host.fleet
	for !fleet.isStopped() && w.host.mailbox.stayAwake() {
		if w.beat > 0 {
			now := fleet.Clock.Now()
			fleet.Clock.Sleep(now.Truncate(w.beat).Add(w.beat).Sub(now))
		}
		if w.timer != nil {
			w.timer.Stop()
		}
		for _, m := range w.host.mailbox.take() {
			w.receive(m)
		}
		if w.work.Stream != nil || w.work.Retire {
			w.host.own()
		}
		if w.host.Local() {
			w.drive()
		} else {
			w.resign()
		}
	}
}

func (w *worker) receive(m message) {
	work := &w.work
	switch m := m.(type) {
	case syncThread:
		delete(work.Orphaned, m.id)
		set(&work.Intents, m.id, m.intent)
	case deleteThread:
		delete(work.Intents, m.id)
		set(&work.Deleted, m.id, true)
	case orphanThread:
		delete(work.Intents, m.id)
		set(&work.Orphaned, m.id, true)
	case exportVolume:
		set(&work.Exports, m.id, m.transfer)
	case newFacts:
		work.Facts = m.facts
		work.FactsChanged = true
	case newStream:
		w.refuseStream("the pod connected again")
		work.Stream = m.stream
	case resyncClaim:
		work.Resync = true
	case retireClaim:
		work.Retire = true
		w.retired = append(w.retired, m.done)
	}
}

// set makes the map when it is first needed, since most cycles have no message.
func set[T any](byThread *map[store.ThreadID]T, id store.ThreadID, value T) {
	if *byThread == nil {
		*byThread = map[store.ThreadID]T{}
	}
	(*byThread)[id] = value
}

func (w *worker) refuseStream(why string) {
	if w.work.Stream != nil {
		w.work.Stream.Close(why)
		w.work.Stream = nil
	}
}

func (w *worker) drive() {
	fleet := w.host.fleet
	if w.driver == nil && fleet.Clock.Now().Before(w.retryAt) && !w.work.Retire {
		w.refuseStream("the claim cannot be driven just now")
		w.wakeAfterPulse()
		return
	}
	result, err := w.cycle(context.Background())
	w.answerRetirement(err)
	if err != nil {
		w.fail(err)
		return
	}
	if result.State != nil {
		w.host.report(*result.State)
	}
	w.beat = result.Beat
	if result.Unfinished {
		w.host.Wake()
	} else if result.Timed {
		w.wakeAfterPulse()
	}
}

func (w *worker) answerRetirement(err error) {
	for _, done := range w.retired {
		done <- err
	}
	w.retired = nil
	w.work.Retire = false
}

func (w *worker) wakeAfterPulse() { w.timer = w.host.fleet.Clock.AfterFunc(Pulse, w.host.Wake) }

func (w *worker) cycle(ctx context.Context) (result Result, err error) {
	// The pod sends the same record after a restart, so a crash would keep the manager down for everyone.
	defer func() {
		if recover() != nil {
			err = errPanic
			w.host.log.Error(err, "Recovered from a panic", "stack", string(debug.Stack()))
		}
	}()
	if w.driver == nil {
		driver, err := w.host.fleet.Drivers.Acquire(ctx, w.host.claim, &w.host.capture)
		if err != nil {
			return result, fmt.Errorf("acquiring claim %s: %w", w.host.claim.Name, err)
		}
		w.driver = driver
		w.work.Resync = true
		w.host.acquired(driver.Epoch())
	}
	work := w.work
	w.work = Work{Facts: work.Facts}
	return w.driver.Cycle(ctx, work)
}

// fail throws away all that is not committed. The pod's journal, the store and the intents still have it.
func (w *worker) fail(err error) {
	host, fleet := w.host, w.host.fleet
	switch {
	case errors.Is(err, store.ErrNotFound) && w.driver == nil:
		fleet.drop(host.claim)
		host.giveUp()
	case errors.Is(err, store.ErrFenced) && fleet.Bus.Shared():
		w.resign()
		host.giveUp()
	default:
		host.log.Error(err, "Could not drive the claim; trying again")
		problem := conversation.Problem{Reason: ReasonManagerBug, Message: err.Error()}
		if !errors.Is(err, errPanic) {
			problem.Reason = ReasonStoreUnavailable
			storeErrors.Inc()
		}
		w.stopDriver(problem.Message)
		w.dropNamedIntents()
		w.retryAt = fleet.Clock.Now().Add(Pulse)
		host.report(pool.ClaimState{Trouble: problem})
		w.wakeAfterPulse()
	}
}

// stopDriver keeps the driver's intents for the next one, unless later messages have replaced them.
func (w *worker) stopDriver(why string) {
	w.refuseStream(why)
	if w.driver == nil {
		return
	}
	for id, intent := range w.driver.Stop(why) {
		if w.work.Intents[id] == nil && !w.work.Deleted[id] && !w.work.Orphaned[id] {
			set(&w.work.Intents, id, intent)
		}
	}
	w.driver = nil
	w.beat = 0
}

// dropNamedIntents is for a shared store, which may come back without its last commits. Only a fresh intent
// says what status has shown, and the next driver asks for those.
func (w *worker) dropNamedIntents() {
	if !w.host.fleet.Bus.Shared() {
		return
	}
	for id, intent := range w.work.Intents {
		if intent.Name != "" {
			intent.release()
			delete(w.work.Intents, id)
		}
	}
}

// resign leaves the claim, and the status of its threads, to another replica. That one may have looked for
// its threads before one of these was placed, so what is left is passed on.
func (w *worker) resign() {
	if w.driver != nil {
		w.host.log.V(1).Info("No longer driving the claim")
	}
	w.stopDriver("another replica drives the claim")
	w.answerRetirement(store.ErrFenced)
	claim := about{w.host.claim}
	for id, intent := range w.work.Intents {
		w.host.forwardIntent(id, intent)
	}
	for id := range w.work.Deleted {
		w.host.fleet.topics.deleted(threadNews{claim, id})
	}
	for id := range w.work.Orphaned {
		w.host.fleet.topics.orphaned(threadNews{claim, id})
	}
	w.work = Work{Facts: w.work.Facts}
}
