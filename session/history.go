package session

import (
	"fmt"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/conversation"
)

var (
	doubtful   = because(conversation.ReasonHistoryLost, "the store lost history, so this may have run already; add a Continue entry to run it")
	notActedOn = completedAs(conversation.ReasonHistoryLost, "the store lost history, so this was not acted on")
)

// recoverFromShown keeps delivered entries delivered, and makes the doubtful ones wait for a person.
func (t *Thread) recoverFromShown() {
	shown := t.spec.Shown
	t.flush()
	message := fmt.Sprintf("events %d to %d are missing: status has shown them, but the store does not have them", t.lastSequence+1, shown.LastSequence)
	t.lastSequence = shown.LastSequence
	t.state.RecoveredAt = t.claim.now
	t.reportGap(message)
	var known []*conversation.Turn
	for i := range t.spec.Entries {
		entry := &t.spec.Entries[i]
		turn := t.queue.named(entry.Name)
		// A withdrawn entry that is back in the spec may have run since.
		if turn == nil || turn.State == conversation.Withdrawn {
			turn = t.queue.enter(entry, t.claim.now)
		}
		known = append(known, turn)
	}
	t.queue.hold(doubtful)
	for _, turn := range known {
		switch state := shown.States[turn.Name]; {
		case turn.State.Ended():
		case state.Ended() && state != conversation.Withdrawn:
			t.end(turn, conversation.Outcome{State: state, Problem: because(conversation.ReasonHistoryLost, "the store lost this turn's history")})
		case state == conversation.Running:
			t.end(turn, failure(conversation.ReasonOutcomeUnknown, "the store lost history while this turn was running"))
		case !turn.Action.ForAgent():
			t.end(turn, notActedOn)
		}
	}
}

func (t *Thread) reportGap(message string) {
	t.emit(event.TypeSystemError, "", event.SystemError{Code: codeHistoryGap, Message: message})
	t.notify(true, conversation.ReasonHistoryLost, message)
}
