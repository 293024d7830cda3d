package session

import (
	"slices"
	"time"

	"bobbin.dev/bobbin/protocol"
)

const (
	reportedTurns = 20
	// reportedAhead is how many of them may be entries that have not begun.
	reportedAhead = 5
)

// Report is a copy of what a thread's status is built from.
type Report struct {
	// Settled says that every entry has ended or is held.
	Settled bool
	// Freed says that the thread has just left its claim.
	Freed bool
	// Working says that the agent has a turn.
	Working bool
	// Wait says what an unsettled thread waits for, and Deadline until when, if it is by the clock.
	Wait     Problem
	Deadline time.Time
	// Trouble is why the thread is not well: its last turn or its fork failed, or an entry was edited.
	Trouble Problem

	Turns        []Turn
	Asks         []Ask
	LastSequence int64
	Usage        Usage
	Summary      Summary
	Fork         *Fork
	Export       Export
}

// Report describes the thread as it was last taken.
func (t *Thread) Report() Report {
	t.state.Summary.render()
	r := Report{Freed: t.freed, LastSequence: t.lastSequence, Usage: t.state.Spent.Usage, Summary: t.state.Summary, Working: t.firstOpen(Running) != nil || t.working()}
	r.Summary.Recent, r.Summary.streamed = slices.Clone(r.Summary.Recent), nil
	if fork := t.state.Fork; fork != nil {
		r.Fork = new(*fork)
	}
	if export := t.state.Export; export != nil {
		r.Export = *export
	}
	for _, ask := range t.state.Asks {
		if !ask.AskedAt.IsZero() {
			r.Asks = append(r.Asks, *ask)
		}
	}
	forking := t.state.Fork.pending() && t.state.Fork.Failure.Reason == ""
	r.Settled = t.firstOpen(Running) == nil && t.firstOpen(Queued) == nil && !forking && len(r.Asks) == 0
	if !r.Settled {
		r.Wait, r.Deadline = t.wait(r.Asks)
	}
	r.Turns, r.Trouble = t.latestTurns(), t.trouble()
	return r
}

// latestTurns ends a little past the entry in progress, so that a long queue does not hide it.
func (t *Thread) latestTurns() (turns []Turn) {
	end := len(t.ordered)
	for end > 0 && t.ordered[end-1].State == Queued {
		end--
	}
	end = min(len(t.ordered), max(end+reportedAhead, reportedTurns))
	for _, turn := range t.ordered[max(0, end-reportedTurns):end] {
		turns = append(turns, *turn)
	}
	return turns
}

func (t *Thread) trouble() Problem {
	last, held := t.turns[t.state.LastEnded], t.firstOpen(Held)
	switch {
	case t.edited != "":
		return Problem{ReasonEdited, "entry " + t.edited + " differs from the one that was delivered under that name; give it a new name"}
	case last != nil && last.State == Failed:
		return Problem{last.Reason, "turn " + last.Name + " failed: " + last.Message}
	case t.state.Fork.pending():
		return t.state.Fork.Failure
	case held != nil && held.Reason == ReasonHistoryLost && (last == nil || last.StartedAt.Before(held.QueuedAt)):
		return Problem{held.Reason, "turn " + held.Name + ": " + held.Message}
	}
	return Problem{}
}

func (t *Thread) wait(asks []Ask) (Problem, time.Time) {
	var timeouts Timeouts
	if t.spec != nil {
		timeouts = t.spec.Timeouts
	}
	step, next := t.currentStep(), t.firstOpen(Queued)
	switch {
	case len(asks) > 0:
		return Problem{WaitPerson, "interaction " + asks[0].ID + " needs an answer"}, asks[0].AskedAt.Add(timeouts.Interaction)
	case t.state.Stop != nil:
		return Problem{WaitStop, t.state.Stop.Message}, time.Time{}
	case t.state.Ending != nil:
		return Problem{WaitFinish, "the turn has ended; its changes are being listed or pushed"}, time.Time{}
	case t.working():
		return Problem{WaitAgent, "the agent is working; it may be silent for " + timeouts.Silence.String()}, time.Time{}
	case t.spec == nil:
	case t.spec.Archived:
		return Problem{WaitArchived, "the Thread is archived"}, time.Time{}
	case t.spec.Suspend:
		return Problem{WaitSuspended, "the Thread is suspended"}, time.Time{}
	case t.spec.Blocked.Reason != "":
		return t.spec.Blocked, time.Time{}
	case next != nil && t.entries[next.Name].Missing.Reason != "":
		return t.entries[next.Name].Missing, time.Time{}
	case t.pod.now.Before(t.state.Retry.At):
		return Problem{WaitRateLimited, "the agent is rate limited, and will be asked again"}, t.state.Retry.At
	case step != nil && (step.Method == taskPrepare || step.Method == taskAttach || step.Method == taskTranscribe):
		return Problem{WaitWorkspace, "the workspace is being prepared"}, time.Time{}
	case step != nil && step.Method != protocol.MethodThreadStop:
		return Problem{WaitSession, "the agent's session is being opened"}, time.Time{}
	}
	problem := Problem{WaitPod, "no pod is ready for it"}
	if s := t.state.Session; s != nil && s.Wedged {
		problem = Problem{WaitRestart, "the bridge restarts once its other threads are idle"}
	} else if t.pod.ready() && !t.pod.state.Draining {
		problem = Problem{WaitSlot, "its pod has no room for another session yet"}
	}
	if t.state.WaitingSince.IsZero() || timeouts.Queue == 0 {
		return problem, time.Time{}
	}
	return problem, t.state.WaitingSince.Add(timeouts.Queue)
}

// LastSequence is the number of the thread's latest event.
func (t *Thread) LastSequence() int64 { return t.lastSequence }

// WaitingSince is when the thread began to wait for a pod, or zero if it needs none.
func (t *Thread) WaitingSince() time.Time { return t.state.WaitingSince }

// Continues reports whether entries are those of this conversation: none differs from the one that was
// delivered under its name, and at least one was delivered, unless the conversation has delivered none.
func (t *Thread) Continues(entries []Entry) bool {
	delivered := func(turn *Turn) bool {
		return turn != nil && turn.State != Queued && turn.State != Held && turn.State != Withdrawn
	}
	shared := false
	for _, entry := range entries {
		if turn := t.turns[entry.Name]; delivered(turn) {
			if shared = true; turn.Hash != entry.Hash {
				return false
			}
		}
	}
	return shared || len(entries) == 0 || !slices.ContainsFunc(t.ordered, delivered)
}
