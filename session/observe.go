package session

import (
	"cmp"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
)

// foldDeltas turns one thread/delta notification into events, and follows what they say of the turns.
func (t *Thread) foldDeltas(deltas []protocol.Delta) {
	t.state.Session.Silence, t.touched = 0, true
	for i := range deltas {
		if deltas[i].Kind == protocol.KindSessionReset {
			t.state.Spent.SessionTokens = Usage{}
			t.touch()
		}
	}
	t.folded = t.fold.Fold(t.folded[:0], deltas, t.pod.journalNow)
	t.takeFolded(t.folded)
	clear(t.folded)
}

// takeFolded records all of the events before it acts on any, so that Bobbin's own come after them.
func (t *Thread) takeFolded(events []event.Event) {
	for i := range events {
		t.record(t.pod.checker.Check(events[i], t.pod.provider), t.pod.journalNow)
	}
	for i := range events {
		t.observe(&events[i])
	}
}

func (t *Thread) observe(e *event.Event) {
	s := t.state.Session
	switch e.Type {
	case event.TypeTurnStarted:
		t.turnStarted(e)
	case event.TypeInputAccepted:
		t.inputAccepted(e)
	case event.TypeTurnCompleted:
		t.turnCompleted(e)
	case event.TypeMainRun:
		s.MainRunIdle = body[event.MainRun](e).State == "idle"
	case event.TypeProviderError:
		t.providerError(body[event.ProviderError](e))
	case event.TypeThreadIdentity:
		t.identified(e.ProviderThreadID)
	case event.TypeTokenUsage:
		t.countTokens(body[event.TokenUsage](e).Usage.Total)
	case event.TypeContextWindow:
		t.countCost(body[event.ContextWindow](e).Usage.Cost)
	case event.TypeBackgroundTaskCompleted, event.TypeDelegationCompleted:
		s.IdleSince = t.pod.now
	case event.TypeThreadName:
		// The agent need not be told its own title.
		if t.spec == nil || t.spec.Title == "" {
			t.state.Title = t.state.Summary.Title
		}
	case event.TypeModelFallback, event.TypeRateLimits:
	default:
		return
	}
	t.touch()
}

// body decodes an event that the assembler encoded.
func body[T any](e *event.Event) T {
	decoded, _ := event.Decode[T](*e)
	return decoded
}

// identified takes a session's id from a notification. Until the session is built, only the result counts.
func (t *Thread) identified(id string) {
	if t.state.Session.Open {
		t.setProviderThreadID(id)
		return
	}
	t.announcedID = id
	t.fold.SetProviderThreadID(id)
}

func (t *Thread) turnStarted(e *event.Event) {
	if e.Parent != "" {
		return
	}
	s := t.state.Session
	s.ActiveTurn, s.MainRunIdle, t.state.Used = e.TurnID, false, true
	for _, turn := range t.allOpen(Running) {
		if turn.awaitsOpening() {
			turn.TurnID = e.TurnID
			t.save(turn)
		}
	}
}

// awaitsOpening reports whether the bridge has the entry, but no turn has begun for it.
func (turn *Turn) awaitsOpening() bool {
	return turn.State == Running && turn.TurnID == "" && turn.Attempt == 0 && turn.Action != ClearGoal
}

func (t *Thread) inputAccepted(e *event.Event) {
	id := body[event.InputAccepted](e).ClientRequestID
	for _, turn := range t.allOpen(Running) {
		if turn.RequestID == id && !turn.Accepted {
			turn.Accepted, turn.TurnID, t.state.Retry = true, e.TurnID, retry{}
			t.save(turn)
		}
	}
}

func (t *Thread) providerError(failed event.ProviderError) {
	if failed.Retrying() {
		return
	}
	s, reason := t.state.Session, ReasonAgentFailed
	if failed.ErrorInfo != nil {
		reason = cmp.Or(map[string]string{"unauthorized": ReasonAuthRequired, "rate-limit": ReasonRateLimited}[failed.ErrorInfo.Category], reason)
	}
	if reason == ReasonAgentFailed && s.Trouble.Reason != "" {
		reason = s.Trouble.Reason
	}
	message := failed.Message
	if failed.Detail != "" && failed.Detail != message {
		message += ": " + failed.Detail
	}
	s.Trouble = Problem{reason, Clip(message, maxMessage)}
	for _, turn := range t.allOpen(Running) {
		if turn.awaitsOpening() && t.state.Stop == nil {
			t.end(turn, Outcome{Failed, s.Trouble})
		}
	}
}

func (t *Thread) turnCompleted(e *event.Event) {
	s, completed := t.state.Session, body[event.TurnCompleted](e)
	outcome := t.outcomeOf(completed)
	// The end of the run follows, and gives the entries its cause.
	if t.pod.state.Terminating && outcome.State != Completed && t.state.Stop == nil {
		return
	}
	var ended []*Turn
	for _, turn := range t.delivered() {
		if turn.TurnID != e.TurnID {
			continue
		}
		// A steer that was not taken yet may still be refused, or begin a turn of its own.
		if turn.Steered && !turn.Accepted && t.state.Stop == nil && (outcome.State == Completed || t.awaitsAnswer(turn)) {
			turn.TurnID, s.Unopened = "", 0
			t.save(turn)
			continue
		}
		turn.Checkpoint, turn.ProviderThreadID = completed.ProviderCheckpointID, t.state.ProviderThreadID
		ended = append(ended, turn)
	}
	if s.ActiveTurn == e.TurnID {
		s.ActiveTurn, s.MainRunIdle, s.IdleSince = "", false, t.pod.now
		t.closeAsks("the turn ended")
	}
	t.conclude(ended, outcome)
}

func (t *Thread) awaitsAnswer(turn *Turn) bool {
	return t.findCall(func(c *call) bool { return c.Subject == turn.Name && c.Method == protocol.MethodTurnSteer }) != nil
}

func (t *Thread) outcomeOf(completed event.TurnCompleted) Outcome {
	stop, trouble := t.state.Stop, t.state.Session.Trouble
	switch {
	// A turn that ends by itself just as a person interrupts it is complete. One past a limit is not.
	case stop != nil && (stop.State == Failed || t.state.Session.Cut || completed.Status != protocol.StatusCompleted):
		return *stop
	case completed.Status == protocol.StatusCompleted:
		return Outcome{State: Completed}
	case completed.Status == protocol.StatusInterrupted:
		return Outcome{Interrupted, Problem{ReasonInterrupted, "the agent stopped the turn"}}
	case completed.Error != nil && completed.Error.Message != "":
		trouble.Message = completed.Error.Message
	}
	return failure(cmp.Or(trouble.Reason, ReasonAgentFailed), cmp.Or(trouble.Message, "the agent gave no cause"))
}
