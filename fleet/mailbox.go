package fleet

import (
	"sync"

	"bobbin.dev/bobbin/store"
)

// A message is one of the types below. Only a Host's worker reads them, in the order they were posted.
type message interface{ isMessage() }

type (
	syncThread struct {
		id     store.ThreadID
		intent *Intent
	}
	deleteThread struct{ id store.ThreadID }
	orphanThread struct{ id store.ThreadID }
	exportVolume struct {
		id       store.ThreadID
		transfer string
	}
	newFacts    struct{ facts PodFacts }
	newStream   struct{ stream Stream }
	resyncClaim struct{}
	retireClaim struct{ done chan<- error }
)

func (syncThread) isMessage()   {}
func (deleteThread) isMessage() {}
func (orphanThread) isMessage() {}
func (exportVolume) isMessage() {}
func (newFacts) isMessage()     {}
func (newStream) isMessage()    {}
func (resyncClaim) isMessage()  {}
func (retireClaim) isMessage()  {}

// A mailbox gathers messages for a worker that has a goroutine only while there are any. What arrives during
// a commit goes into the next, so load makes commits larger, and not more frequent.
type mailbox struct {
	mu       sync.Mutex
	messages []message
	// posted says that the worker has a reason to run, and awake that it has a goroutine.
	posted, awake bool
}

// put takes nil to ask for a cycle and no more. If it reports that the worker was asleep, the caller must
// start it.
func (b *mailbox) put(m message) (asleep bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if m != nil {
		b.messages = append(b.messages, m)
	}
	asleep = !b.awake
	b.posted = true
	b.awake = true
	return asleep
}

// stayAwake reports whether there is more to do. If there is not, the worker's goroutine must end.
func (b *mailbox) stayAwake() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.awake = b.posted
	return b.awake
}

func (b *mailbox) take() []message {
	b.mu.Lock()
	defer b.mu.Unlock()
	messages := b.messages
	b.messages = nil
	b.posted = false
	return messages
}
