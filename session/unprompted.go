package session

import (
	"time"

	"bobbin.dev/bobbin/conversation"
)

// wakeGrace is how long an agent has to take up the end of its background work. If it begins a turn
// meanwhile, the work is saved with that turn, and is not pushed half done.
const wakeGrace = 3 * time.Second

// concludeUnprompted saves what the agent has done with no entry: in a turn that it began itself, or in a
// command that it left running. That is pushed only on top of a turn that completed.
func (t *Thread) concludeUnprompted(outcome conversation.Outcome) {
	if last := t.queue.named(t.state.LastEnded); last != nil && last.State != conversation.Completed && outcome.State == conversation.Completed {
		outcome = interruption("the turn before it did not complete")
	}
	t.noteUnprompted(outcome)
	t.conclude(nil, outcome)
}

// noteUnprompted keeps a failure that no entry can show, until later work ends.
func (t *Thread) noteUnprompted(outcome conversation.Outcome) {
	switch outcome.State {
	case conversation.Failed:
		t.state.Unprompted = because(outcome.Reason, conversation.Clip("work that the agent went on with by itself failed: "+outcome.Message, maxMessage))
	case conversation.Completed:
		t.state.Unprompted = conversation.Problem{}
	}
}

// saveEndedWork follows the end of background work that wakes no agent.
func (t *Thread) saveEndedWork() {
	s := t.state.Session
	if s != nil && s.WorkEnded && t.state.Git != nil && t.state.Stop == nil && !t.working() && t.state.Unprompted.Reason == "" && t.passed(s.IdleSince, wakeGrace) {
		s.WorkEnded = false
		t.concludeUnprompted(conversation.Outcome{State: conversation.Completed})
	}
}
