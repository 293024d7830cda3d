package session

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
)

// steer sends the next entry that may join the running turn.
func (t *Thread) steer() (again bool) {
	s := t.state.Session
	if t.paused() || s == nil || s.ActiveTurn == "" || t.pod.now.Before(t.state.Retry.At) ||
		t.findCall(func(c *call) bool { return c.Method == protocol.MethodTurnSteer }) != nil {
		return false
	}
	if t.state.Retry.Unarchive != "" {
		t.unarchive()
		return false
	}
	head := t.firstOpen(Queued)
	for _, turn := range t.allOpen(Queued) {
		// A turn that is only held open for background work takes the next prompt too.
		if turn.Action != Steer && (turn.Action != Prompt || turn != head || !s.MainRunIdle) {
			continue
		}
		entry := t.entries[turn.Name]
		if turn.Late || entry.Missing.Reason != "" || t.awaitsCatalog(entry) {
			return false
		}
		if problem := t.refusal(entry); problem.Reason != "" {
			t.end(turn, Outcome{Failed, problem})
			return true
		}
		t.send(turn, true)
		break
	}
	return false
}

// send hands an entry to the agent, after the pod has found its attachments.
func (t *Thread) send(turn *Turn, asSteer bool) {
	s, entry := t.state.Session, t.entries[turn.Name]
	input, ready := t.input(entry)
	if !ready {
		return
	}
	if !asSteer && entry.Action != ClearGoal {
		s.Authority, s.Trouble, s.Unopened, s.Silence = t.specAuthority(), Problem{}, 0, 0
		t.state.LastStarted, t.state.Summary.FallbackModel = turn.Name, ""
	}
	prompt := cmp.Or(entry.Prompt, t.inputs.text)
	params := protocol.TurnStartParams{
		Ref: t.ref(), Input: input, Options: t.options(entry, s.Authority),
		ClientRequestID: protocol.ClientRequestID(t.pod.uniqueNumber()),
	}
	turn.Outcome, turn.StartedAt, turn.Steered = Outcome{State: Running}, t.pod.now, asSteer
	turn.RequestID, turn.Model, turn.Mode, turn.Digest = params.ClientRequestID, params.Options.Model, s.Authority.Mode, t.pod.state.Digest
	if since := t.state.WaitingSince; !since.IsZero() {
		turn.WaitedMs = t.pod.now.Sub(since).Milliseconds()
	}
	turn.Headline = headline(t.pod.masker.String(prompt))
	requested := event.TurnRequested{
		Name: turn.Name, Action: string(turn.Action), By: turn.By, ClientRequestID: turn.RequestID,
		Prompt: prompt, Model: turn.Model, PermissionMode: turn.Mode,
	}
	for _, attachment := range entry.Attachments {
		requested.Attachments = append(requested.Attachments, attachment.name())
	}
	var sent *call
	switch {
	case entry.Action == ClearGoal:
		sent = t.request(protocol.MethodThreadGoalClear, turn.Name, t.ref())
	case asSteer:
		turn.TurnID = s.ActiveTurn
		sent = t.request(protocol.MethodTurnSteer, turn.Name, protocol.TurnSteerParams{TurnStartParams: params, ExpectedTurnID: t.providerTurnID()})
	default:
		sent = t.request(protocol.MethodTurnStart, turn.Name, params)
	}
	turn.Attempt, t.inputs, t.displaced = sent.Number, nil, false
	t.emit(event.TypeTurnRequested, turn.TurnID, requested)
	t.save(turn)
	t.askForTitle(prompt)
}

// providerTurnID is the bridge's id for the active turn if it gave one, else ours.
func (t *Thread) providerTurnID() string {
	active := t.state.Session.ActiveTurn
	if id, ok := t.fold.ProviderTurnID(active); ok {
		return id
	}
	return active
}

func (t *Thread) turnAnswered(turn *Turn, rejection *protocol.Error) {
	if turn.State != Running || rejection == nil {
		return
	}
	// A bridge that took the input and rejects it too may have acted on it, so its turn decides.
	if turn.Accepted || !turn.Steered && turn.TurnID != "" {
		t.warnIfRejected("confirm turn "+turn.Name, rejection)
		return
	}
	method := protocol.MethodTurnStart
	if turn.Steered {
		method = protocol.MethodTurnSteer
	}
	problem, again := t.recoverFrom(method, rejection, ReasonRejected)
	switch {
	case again:
		t.requeue(turn)
	case turn.Steered && problem.Reason == ReasonRejected:
		// Bridges refuse a late steer in different ways, some with no code of its own.
		turn.Late = true
		t.requeue(turn)
		if hint := rejection.Hint(); t.firstOpen(Running) == nil && (rejection.Code == protocol.CodeNoActiveTurn || hint != nil && hint.Kind == protocol.HintStaleTurn) {
			t.state.Session.ActiveTurn = ""
		}
	default:
		t.end(turn, Outcome{Failed, problem})
	}
}

func (t *Thread) goalCleared(turn *Turn, result jsontext.Value, rejection *protocol.Error) {
	if turn.State != Running {
		return
	}
	outcome := Outcome{State: Completed}
	var answer protocol.ThreadGoalClearResult
	if rejection != nil {
		outcome = failure(ReasonRejected, rejection.Message)
	} else if protocol.Unmarshal(result, &answer) == nil && !answer.Cleared {
		outcome.Problem = Problem{ReasonNothingToDo, "there was no goal"}
	}
	t.end(turn, outcome)
}
