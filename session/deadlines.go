package session

import (
	"slices"
	"time"

	"bobbin.dev/bobbin/assembler/event"
)

const (
	// steerGrace is how long a steer that was confirmed, but not taken, may still open a turn.
	steerGrace = 5 * time.Second
	// spentTimeStep is how much running time a restart of the manager can forget.
	spentTimeStep = 30 * time.Second
)

// elapse moves the deadlines that run on journal time.
func (t *Thread) elapse(elapsed time.Duration) {
	for _, c := range slices.Clone(t.state.Calls) {
		if c.Written {
			c.Age.add(elapsed)
		}
		if c.Age.reached(c.timeout()) && slices.Contains(t.state.Calls, c) {
			t.timedOut(c)
		}
	}
	s := t.state.Session
	if s == nil || t.state.Stop != nil || !t.working() {
		return
	}
	// The agent is not to blame for time in which it waits for a person or for Bobbin.
	if len(t.state.Asks) > 0 || t.hasUnwritten() {
		return
	}
	before := time.Duration(t.state.Spent.Time)
	if t.state.Spent.Time.add(elapsed); (before+elapsed)/spentTimeStep != before/spentTimeStep {
		t.touch()
	}
	if t.findCall(func(c *call) bool { return c.Method == taskTool }) == nil {
		s.Silence.add(elapsed)
	}
	if t.spec != nil {
		t.watch(elapsed)
	}
}

// watch is the watchdog: it reports, and then stops the session.
func (t *Thread) watch(elapsed time.Duration) {
	s, timeouts := t.state.Session, t.spec.Timeouts
	if i := slices.IndexFunc(t.open, (*Turn).awaitsOpening); i >= 0 {
		turn := t.open[i]
		switch s.Unopened.add(elapsed); {
		case turn.Steered && s.Unopened.reached(steerGrace) && !t.awaitsAnswer(turn):
			t.end(turn, Outcome{Completed, Problem{ReasonUnconfirmed, "the turn ended before the agent confirmed this steer"}})
		case s.Unopened.reached(timeouts.TurnStart):
			t.stopFor(codeStartTimeout, Problem{ReasonStartTimeout, "the agent did not begin the turn in " + timeouts.TurnStart.String()})
		}
	} else if s.Silence.reached(timeouts.Silence) {
		t.stopFor(codeSilent, Problem{ReasonAgentSilent, "the agent said nothing for " + timeouts.Silence.String()})
	}
}

func (t *Thread) stopFor(code string, problem Problem) {
	t.emit(event.TypeSystemError, t.state.Session.ActiveTurn, event.SystemError{Code: code, Message: problem.Message})
	t.requestStop(Outcome{Failed, problem})
}

// checkWallDeadlines ends the waits that go on while there is no bridge, and checks the budget.
func (t *Thread) checkWallDeadlines() {
	t.expireAsks()
	step := t.currentStep()
	if t.state.Stop == nil && t.pod.ready() && t.working() && t.state.Session != nil && (step == nil || step.readiesEntry()) {
		if message := t.overBudget(); message != "" {
			t.stopFor(codeBudget, Problem{ReasonBudgetExceeded, message})
		}
	}
	limit := t.spec.Timeouts.Queue
	if s := t.state.Session; t.hasOpenWork() && !t.working() && t.passed(s.IdleSince, limit) {
		t.requestStop(Outcome{Interrupted, Problem{ReasonInterrupted, "background work stayed open for " + limit.String()}})
	}
	if step != nil || !t.passed(t.state.WaitingSince, limit) {
		return
	}
	message := "no pod could take it in " + limit.String()
	if ending := t.state.Ending; ending != nil {
		ending.Outcome = failure(ReasonPushFailed, "the agent finished, but its work was not pushed: "+message)
		t.endEnding()
	} else if t.wantsSession() {
		t.failNext(Problem{ReasonUnavailable, message})
	}
}

func (t *Thread) passed(since time.Time, limit time.Duration) bool {
	return limit > 0 && !since.IsZero() && t.pod.now.Sub(since) >= limit
}
