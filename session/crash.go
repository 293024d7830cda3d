package session

import (
	"strings"
	"time"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
)

const (
	// maxCrashes is how often a run may end while a session is being built for one entry.
	maxCrashes = 3
	// explanationWindow is how long the cluster has to say why a run ended.
	explanationWindow = time.Minute
	// clockSlack is how far apart the pod's and the kubelet's accounts of one exit can be.
	clockSlack = 10 * time.Second
)

// crash remembers the entries that a run's end failed, until the cluster has had time to explain it.
type crash struct {
	Pod string `json:"pod"`
	// At is by the pod's clock, and Noticed by the manager's.
	At      time.Time `json:"at"`
	Noticed time.Time `json:"noticed"`
	Turns   []string  `json:"turns"`
}

// runEnded settles all that the thread had in the run. If the journal is whole, an entry that it does
// not show never reached the bridge, and goes back to the queue.
func (t *Thread) runEnded(exit stream.RunExited, journalWhole bool) {
	step := t.currentStep()
	if t.state.Session == nil && len(t.state.Calls) == 0 {
		return
	}
	t.state.Calls = nil
	for _, turn := range t.delivered() {
		if turn.Attempt != 0 && journalWhole {
			t.requeue(turn)
		}
	}
	cut := t.delivered()
	working := t.working()
	activeTurn := ""
	if t.state.Session != nil {
		activeTurn = t.state.Session.ActiveTurn
	}
	if t.state.Stop == nil {
		outcome := failure(conversation.ReasonOutcomeUnknown, withStderr(exit))
		t.state.Stop = &outcome
	}
	outcome := *t.state.Stop
	t.interruptEnding()
	t.settle(protocol.StatusFailed, exit.Cause)
	if working {
		t.emit(event.TypeSystemError, activeTurn, event.SystemError{Code: codeProcessExited, Message: exit.Cause, Detail: exit.Stderr})
	}
	t.concludeDelivered(outcome)
	t.detach()

	if len(cut) > 0 && outcome.Reason == conversation.ReasonOutcomeUnknown {
		t.state.Crash = &crash{Pod: t.claim.state.UID, At: t.claim.journalNow, Noticed: t.claim.now}
		for _, turn := range cut {
			t.state.Crash.Turns = append(t.state.Crash.Turns, turn.Name)
		}
	}
	if step != nil && step.Written && !exit.Requested && len(cut) == 0 && t.state.Ending == nil {
		t.state.Retry.Crashes++
		if t.state.Retry.Crashes >= maxCrashes {
			t.failNext(because(conversation.ReasonSessionFailed, "the bridge keeps ending during "+step.Method+": "+withStderr(exit)))
		}
	}
}

func withStderr(exit stream.RunExited) string {
	stderr := strings.TrimSpace(exit.Stderr)
	if stderr == "" {
		return exit.Cause
	}
	return exit.Cause + ": " + headline(stderr[strings.LastIndexByte(stderr, '\n')+1:])
}

// explainCrash adds the cluster's account, such as OOMKilled, which the pod itself cannot give.
func (t *Thread) explainCrash() {
	last, why := t.state.Crash, t.claim.explanation
	switch {
	case last == nil:
		return
	case why.Pod == last.Pod && (why.At.IsZero() || why.At.Sub(last.At).Abs() < clockSlack):
		for _, name := range last.Turns {
			if turn := t.queue.named(name); !strings.Contains(turn.Message, why.Cause) {
				turn.Message = conversation.Clip(why.Cause+": "+turn.Message, maxMessage)
				t.queue.save(turn)
				t.announce(turn)
			}
		}
	case !t.passed(last.Noticed, explanationWindow):
		return
	}
	t.state.Crash = nil
}
