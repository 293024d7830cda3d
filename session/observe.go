package session

import (
	"cmp"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
)

// foldDeltas turns one thread/delta notification into events, and follows what they say of the turns.
func (t *Thread) foldDeltas(deltas []protocol.Delta) {
	t.state.Session.Silence = 0
	t.heard = true
	for i := range deltas {
		if deltas[i].Kind == protocol.KindSessionReset {
			t.state.Spent.newSession()
		}
	}
	t.folded = t.fold.Fold(t.folded[:0], deltas, t.claim.journalNow)
	t.takeFolded(t.folded)
	clear(t.folded)
}

// takeFolded records all of the events before it acts on any, so that Bobbin's own come after them.
func (t *Thread) takeFolded(events []event.Event) {
	for i := range events {
		t.record(t.claim.checker.Check(events[i], t.claim.provider), t.claim.journalNow)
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
		s.Held = 0
	case event.TypeProviderError:
		t.providerError(body[event.ProviderError](e))
	case event.TypeThreadIdentity:
		t.identified(e.ProviderThreadID)
	case event.TypeTokenUsage:
		t.countTokens(body[event.TokenUsage](e).Usage.Total)
	case event.TypeContextWindow:
		t.countCost(body[event.ContextWindow](e).Usage.Cost)
	case event.TypeBackgroundTaskCompleted, event.TypeDelegationCompleted:
		s.IdleSince = t.claim.now
		s.WorkEnded = true
	case event.TypeThreadName:
		// The agent need not be told its own title.
		if t.spec == nil || t.spec.Title == "" {
			t.state.Title = t.state.Summary.Title
		}
	}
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
	s.ActiveTurn = e.TurnID
	s.MainRunIdle = false
	t.state.Used = true
	for _, turn := range t.queue.all(conversation.Running) {
		if awaitsOpening(turn) {
			turn.TurnID = e.TurnID
			t.queue.save(turn)
		}
	}
}

// awaitsOpening reports whether the bridge has the entry, but no turn has begun for it.
func awaitsOpening(turn *conversation.Turn) bool {
	return turn.State == conversation.Running && turn.TurnID == "" && turn.Attempt == 0 && !turn.PushOnly && turn.Action != conversation.ClearGoal
}

func (t *Thread) inputAccepted(e *event.Event) {
	id := body[event.InputAccepted](e).ClientRequestID
	for _, turn := range t.queue.all(conversation.Running) {
		if turn.RequestID == id && !turn.Accepted {
			turn.Accepted = true
			turn.TurnID = e.TurnID
			t.state.Retry = retry{}
			t.queue.save(turn)
		}
	}
}

// categoryReasons has the protocol's categories of error that have a reason of their own.
var categoryReasons = map[string]string{
	"unauthorized":      conversation.ReasonAuthRequired,
	"rate-limit":        conversation.ReasonRateLimited,
	"max-output-tokens": conversation.ReasonOutputLimit,
	"policy":            conversation.ReasonModelRefused,
}

func (t *Thread) providerError(failed event.ProviderError) {
	if failed.Retrying() {
		return
	}
	s, reason := t.state.Session, conversation.ReasonAgentFailed
	if failed.ErrorInfo != nil {
		reason = cmp.Or(categoryReasons[failed.ErrorInfo.Category], reason)
	}
	if reason == conversation.ReasonAgentFailed && s.Trouble.Reason != "" {
		reason = s.Trouble.Reason
	}
	message := failed.Message
	if failed.Detail != "" && failed.Detail != message {
		message += ": " + failed.Detail
	}
	s.Trouble = because(reason, conversation.Clip(message, maxMessage))
	for _, turn := range t.queue.all(conversation.Running) {
		if awaitsOpening(turn) && t.state.Stop == nil {
			t.end(turn, failedBy(s.Trouble))
		}
	}
}

func (t *Thread) turnCompleted(e *event.Event) {
	s := t.state.Session
	completed := body[event.TurnCompleted](e)
	outcome := t.outcomeOf(completed)
	active := s.ActiveTurn == e.TurnID
	if active {
		outcome = s.Steps.judge(outcome)
		s.Steps = modelSteps{}
	}
	// The end of the run follows, and gives the entries its cause.
	if t.claim.state.Terminating && outcome.State != conversation.Completed && t.state.Stop == nil {
		return
	}
	var ended []*conversation.Turn
	for _, turn := range t.delivered() {
		if turn.TurnID != e.TurnID {
			continue
		}
		// A steer that was not taken yet may still be refused, or begin a turn of its own.
		if turn.Steered && !turn.Accepted && t.state.Stop == nil && (outcome.State == conversation.Completed || t.awaitsAnswer(turn)) {
			turn.TurnID = ""
			s.Unopened = 0
			t.queue.save(turn)
			continue
		}
		if turn.Steered && !turn.Accepted && outcome.State != conversation.Completed && outcome.Reason != conversation.ReasonOutcomeUnknown {
			t.end(turn, unread(outcome))
			continue
		}
		turn.Checkpoint = completed.ProviderCheckpointID
		turn.ProviderThreadID = t.state.ProviderThreadID
		ended = append(ended, turn)
	}
	if active {
		s.ActiveTurn = ""
		s.WorkEnded = false
		s.MainRunIdle = false
		s.IdleSince = t.claim.now
		t.closeRequests("the turn ended")
	}
	switch {
	case len(ended) > 0:
		t.conclude(ended, outcome)
	case active && !s.Wedged:
		t.concludeUnprompted(outcome)
	}
}

func (t *Thread) awaitsAnswer(turn *conversation.Turn) bool {
	return t.findCall(func(pending *call) bool {
		return pending.Subject == turn.Name && pending.Method == protocol.MethodTurnSteer
	}) != nil
}

func (t *Thread) outcomeOf(completed event.TurnCompleted) conversation.Outcome {
	stop := t.state.Stop
	trouble := t.state.Session.Trouble
	switch {
	// A turn that ended before an interrupt could reach it is complete. One past a limit is not. Agents
	// report a turn that they have given up as completed too, so their word alone proves nothing.
	case stop != nil && (stop.State == conversation.Failed || t.stopMayHaveReachedAgent() || completed.Status != protocol.StatusCompleted):
		return *stop
	case completed.Status == protocol.StatusCompleted:
		return conversation.Outcome{State: conversation.Completed}
	case completed.Status == protocol.StatusInterrupted:
		return interruption("the agent stopped the turn")
	case completed.Error != nil && completed.Error.Message != "":
		trouble.Message = completed.Error.Message
	}
	return failure(cmp.Or(trouble.Reason, conversation.ReasonAgentFailed), cmp.Or(trouble.Message, "the agent gave no cause"))
}
