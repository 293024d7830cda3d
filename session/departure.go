package session

import (
	"time"

	"bobbin.dev/bobbin/conversation"
)

// specPatience is how long a restored thread waits for its spec, before it goes by its saved terms. The spec
// may have changed meanwhile, or come with the answer to a request that is past its deadline.
const specPatience = 10 * time.Second

// Delete says that the Thread has gone through its finalizer. The running turn is stopped, the other entries
// are withdrawn once it has ended, and the session and the workspace are freed. It is not saved: the caller
// says it again after a restart.
func (t *Thread) Delete() {
	t.dropSpec()
	t.deleted = true
	t.requestStop(conversation.Outcome{State: conversation.Interrupted, Problem: because(conversation.ReasonDeleted, "the Thread was deleted")})
}

// Orphan says that the Thread is gone without its finalizer, so a restore may bring it back. The running turn
// goes on to its end under its terms, and every other entry stays as it is until the next Sync.
func (t *Thread) Orphan() {
	t.dropSpec()
	t.orphaned = true
}

func (t *Thread) dropSpec() {
	t.spec = nil
	t.entries = nil
	t.edited = ""
}

// departed reports whether the Thread object is known to be gone.
func (t *Thread) departed() bool { return t.deleted || t.orphaned }

// withdrawIfDeleted waits for the running turn, whose failure must still hold the entries behind it.
func (t *Thread) withdrawIfDeleted() {
	if t.deleted && t.queue.first(conversation.Running) == nil {
		t.withdrawUnlisted(because(conversation.ReasonDeleted, "the Thread was deleted before it was sent"))
	}
}

// saveTerms leaves an idle thread alone, so that editing a Provider does not rewrite all of its threads.
func (t *Thread) saveTerms() {
	if t.state.Session != nil || t.state.Ending != nil {
		t.state.Terms = new(t.spec.Terms)
	}
}

// terms gives what binds the thread now. While they are not known, no deadline passes and no work is pushed.
func (t *Thread) terms() (terms conversation.Terms, known bool) {
	switch {
	case t.spec != nil:
		return t.spec.Terms, true
	case t.state.Terms != nil && (t.departed() || t.passed(t.hostedAt, specPatience)):
		return *t.state.Terms, true
	}
	return conversation.Terms{}, t.deleted
}
