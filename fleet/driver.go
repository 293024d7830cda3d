package fleet

import (
	"context"
	"time"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/fleet/podstream"
	"bobbin.dev/bobbin/fleet/pool"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

// Drivers starts the driver of a claim.
type Drivers interface {
	// Acquire fences every earlier driver of the claim, on any replica. It fails with store.ErrNotFound if
	// the store has no such claim. The driver adds the records that it reads to capture.
	Acquire(ctx context.Context, claim store.Claim, capture *podstream.Capture) (Driver, error)
}

// A Driver folds one claim's journal and commits the result. Only its Host's goroutine calls it.
type Driver interface {
	// Epoch is higher than that of every earlier driver of the claim.
	Epoch() int64
	// Cycle applies the work and whatever the pod has sent, commits, and only then tells the pod and the
	// observers of threads. After an error or a panic, the Host calls nothing more but Stop.
	Cycle(ctx context.Context, work Work) (Result, error)
	// Stop closes the pod's stream, and gives back the latest intent of each thread that is still active.
	Stop(why string) map[store.ThreadID]*Intent
}

// Work is all that has come for a claim since its last cycle.
type Work struct {
	// Facts are the latest. FactsChanged says that the driver has not seen them.
	Facts        PodFacts
	FactsChanged bool
	// Resync says that messages may have been lost, so the driver must compare its threads with the store.
	Resync bool
	// Stream is a new one, which replaces the one before.
	Stream Stream

	Intents map[store.ThreadID]*Intent
	// Deleted threads have their tombstones. Orphaned ones have lost their Thread object without one.
	Deleted, Orphaned map[store.ThreadID]bool
	// Exports name the transfer that each thread is to upload its volume as.
	Exports map[store.ThreadID]string
	// Retire says that the claim's volume is gone, so its threads are to be freed.
	Retire bool
}

// Result is what a Host needs to know of a cycle.
type Result struct {
	// State is nil if the pool has nothing to learn.
	State *pool.ClaimState
	// Unfinished asks for another cycle at once, and Timed for one each Pulse, because deadlines are running.
	Unfinished, Timed bool
	// Beat, unless it is zero, puts the next cycle off until the clock shows a multiple of it. Claims that
	// only stream then share their commits.
	Beat time.Duration
}

// Stream is a pod's connection, as a driver uses it. No method waits for the pod.
type Stream interface {
	Hello() (session.Identity, stream.Hello)
	// Take gives the frames received so far, and says whether more can follow.
	Take() (frames []podstream.Frame, open bool)
	// Welcome answers the hello. Confirm acknowledges records, and sends commands that are committed.
	Welcome(cursor uint64, commands []store.Command)
	Confirm(cursor uint64, commands []store.Command)
	Close(why string)
}

// PodFacts is what the cluster says of a claim's pod. Each message gives all of it again.
type PodFacts struct {
	Config session.Config
	// DrainUID is a pod that is about to be deleted.
	DrainUID string
	// LostUID is a pod that no longer runs, and LostCause says why.
	LostUID, LostCause string
	Explanation        session.Explanation
}

// Intent is what the cluster wants of a thread.
type Intent struct {
	// Name is that of the Thread object that it comes from. A trial's smoke thread has none.
	Name      string
	Spec      conversation.Spec
	Responses map[string]conversation.Response
	// Observer is nil if nothing shows the thread.
	Observer Observer
}

// An Observer shows one thread to people. Its methods must not block.
type Observer interface {
	// Show takes the thread's state, once that is committed.
	Show(View)
	// Release says that another replica, or a later intent, shows the thread from now on.
	Release()
}

// View is a thread's committed state, under one Intent.
type View struct {
	ID store.ThreadID
	// Claim is empty for a thread that is not placed.
	Claim   string
	Report  session.Report
	Notices []session.Notice
	// Blocked is the intent's.
	Blocked conversation.Obstacle
}

// Show passes a view to the intent's observer.
func (in *Intent) Show(view View) {
	if in.Observer == nil {
		return
	}
	if view.Report.Freed {
		view.Claim = ""
	}
	view.Blocked = in.Spec.Blocked
	in.Observer.Show(view)
}

func (in *Intent) release() {
	if in.Observer != nil {
		in.Observer.Release()
	}
}
