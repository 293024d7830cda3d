package session

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
)

// stopSession interrupts the active turn, or releases the session if there is none. Either ends it.
func (t *Thread) stopSession() {
	t.request(protocol.MethodThreadStop, "", protocol.NewThreadStopParams(t.ref(), t.providerTurnID()))
}

// releaseIfUnwanted closes a session that has nothing to do, once there is a reason to.
func (t *Thread) releaseIfUnwanted() {
	if !t.idle() {
		return
	}
	s := t.state.Session
	if t.displaced || t.spec != nil && (t.spec.Suspend || t.spec.Archived || s.Restorable && t.passed(s.IdleSince, t.spec.Timeouts.IdleSession)) {
		t.stopSession()
	}
}

// idle reports whether the thread has a session that could be closed.
func (t *Thread) idle() bool {
	s := t.state.Session
	return s != nil && s.Open && !s.Wedged && !t.inFlight() && !t.wantsPod()
}

func (t *Thread) stopped(result jsontext.Value, rejection *protocol.Error) {
	outcome := t.state.Stop
	if rejection != nil && (t.working() || t.hasOpenWork()) {
		t.stopFailed(rejection)
		return
	}
	t.warnIfRejected("release the session", rejection)
	var answer protocol.ThreadStopResult
	if last := t.turns[t.state.LastStarted]; last != nil && protocol.Unmarshal(result, &answer) == nil && last.Checkpoint == "" && answer.ProviderCheckpointID != "" {
		last.Checkpoint, last.ProviderThreadID = answer.ProviderCheckpointID, t.state.ProviderThreadID
		t.save(last)
	}
	why := "it was not needed"
	if outcome != nil {
		why = outcome.Message
	}
	t.settle(protocol.StatusInterrupted, why)
	t.conclude(t.delivered(), *cmp.Or(outcome, &Outcome{Interrupted, Problem{ReasonInterrupted, "the session was released"}}))
	t.emit(event.TypeSession, "", event.Session{Change: event.SessionReleased, Reason: why})
	t.detach()
}

// stopFailed ends the turn all the same. The agent may still be at work, so what it says is kept, what
// it asks is denied, and the bridge is restarted as soon as no other thread would suffer.
func (t *Thread) stopFailed(rejection *protocol.Error) {
	t.emit(event.TypeSystemError, "", event.SystemError{Code: codeStopFailed, Message: "the bridge did not stop the turn, and will be restarted", Detail: rejection.Message})
	outcome := cmp.Or(t.state.Stop, &Outcome{Interrupted, Problem{ReasonInterrupted, "the session was released"}})
	for _, turn := range t.delivered() {
		t.end(turn, *outcome)
	}
	t.closeAsks("the turn was stopped")
	t.state.Stop, t.state.Session.Wedged, t.pod.state.RestartWanted = nil, true, true
}

// settle completes, in the timeline, whatever the bridge left open.
func (t *Thread) settle(status, message string) {
	t.closeAsks(message)
	if t.fold != nil {
		t.takeFolded(t.fold.Settle(nil, status, message))
	}
}

// detach forgets the session, and frees its slot.
func (t *Thread) detach() {
	t.flush()
	for _, c := range append([]*call{}, t.state.Calls...) {
		if c.concurrent() {
			t.dropCall(c)
		}
	}
	t.foldDropped = t.foldDropped || t.fold != nil
	t.state.Session, t.state.Stop, t.fold, t.inputs, t.displaced, t.announcedID = nil, nil, nil, nil, false, ""
	t.touch()
}
