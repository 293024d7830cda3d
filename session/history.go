package session

import (
	"fmt"
	"time"

	"bobbin.dev/bobbin/assembler/event"
)

// Shown is what a Thread's status has said. If it is ahead of the store, the store has lost history.
type Shown struct {
	LastSequence int64
	// States has each entry that the status shows, or that is known to have ended before those.
	States map[string]TurnState
}

var (
	doubtful   = Problem{ReasonHistoryLost, "the store lost history, so this may have run already; add a Continue entry to run it"}
	notActedOn = Outcome{Completed, Problem{ReasonHistoryLost, "the store lost history, so this was not acted on"}}
)

// recoverFromShown keeps delivered entries delivered, and makes the doubtful ones wait for a person.
func (t *Thread) recoverFromShown() {
	shown := t.spec.Shown
	t.flush()
	message := fmt.Sprintf("events %d to %d are missing: status has shown them, but the store does not have them", t.lastSequence+1, shown.LastSequence)
	t.lastSequence, t.state.RecoveredAt = shown.LastSequence, t.pod.now
	t.reportGap(message)
	var known []*Turn
	for i := range t.spec.Entries {
		entry := &t.spec.Entries[i]
		turn := t.turns[entry.Name]
		// A withdrawn entry that is back in the spec may have run since.
		if turn == nil || turn.State == Withdrawn {
			turn = t.enter(entry)
		}
		known = append(known, turn)
	}
	t.holdQueued(doubtful)
	for _, turn := range known {
		switch state := shown.States[turn.Name]; {
		case turn.State.Ended():
		case state.Ended() && state != Withdrawn:
			t.end(turn, Outcome{state, Problem{ReasonHistoryLost, "the store lost this turn's history"}})
		case state == Running:
			t.end(turn, failure(ReasonOutcomeUnknown, "the store lost history while this turn was running"))
		case !turn.Action.forAgent():
			t.end(turn, notActedOn)
		}
	}
}

// repairStateless is for stores of earlier versions, which saved a doubtful entry with no state.
func (turn *Turn) repairStateless() {
	switch {
	case turn.State != "":
	case turn.Action.forAgent():
		turn.Outcome, turn.EndedAt = Outcome{Held, doubtful}, time.Time{}
	default:
		turn.Outcome = notActedOn
	}
}

func (t *Thread) reportGap(message string) {
	t.emit(event.TypeSystemError, "", event.SystemError{Code: codeHistoryGap, Message: message})
	t.notify(true, ReasonHistoryLost, message)
}
