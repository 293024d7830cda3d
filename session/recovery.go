package session

import (
	"time"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
)

var rateLimitWaits = []time.Duration{2 * time.Second, 8 * time.Second}

// recoverFrom acts on a rejection's hint. It says whether the request may be made again, and
// otherwise what to report.
func (t *Thread) recoverFrom(method string, rejection *protocol.Error, reason string) (problem conversation.Problem, again bool) {
	problem = because(reason, rejection.Message)
	hint := rejection.Hint()
	if rejection.Code == codeTimeout {
		problem.Reason = conversation.ReasonRequestTimeout
	}
	if hint == nil {
		return problem, false
	}
	if hinted := t.noteHint(*hint); hinted != "" {
		problem.Reason = hinted
	}
	tried := &t.state.Retry
	switch {
	case !hint.Retryable || method == protocol.MethodThreadStart:
	case hint.Kind == protocol.HintRateLimited && tried.RateLimited < len(rateLimitWaits):
		tried.At = t.claim.now.Add(rateLimitWaits[tried.RateLimited])
		tried.RateLimited++
		again = true
	case hint.Kind == protocol.HintSessionArchived && !tried.Unarchived && t.claim.capabilities().ThreadArchive:
		tried.Unarchive = rejection.Message + " "
		tried.Unarchived = true
		again = true
	}
	return problem, again
}

// noteHint does what a hint asks on either carrier, and gives the reason for a turn that it fails.
func (t *Thread) noteHint(hint protocol.Hint) (reason string) {
	t.emit(event.TypeRecovery, "", event.Recovery(hint))
	switch hint.Kind {
	case protocol.HintRestartRecommended:
		t.claim.state.RestartWanted = true
	case protocol.HintAuthRequired:
		t.claim.checkHealth()
		return conversation.ReasonAuthRequired
	case protocol.HintRateLimited:
		return conversation.ReasonRateLimited
	}
	return ""
}

// unsolicitedHint may come just before or just after the failure that it explains.
func (t *Thread) unsolicitedHint(hint protocol.Hint) {
	reason := t.noteHint(hint)
	if reason == "" {
		return
	}
	t.state.Session.Trouble = because(reason, conversation.Clip(hint.Message, maxMessage))
	if ending := t.state.Ending; ending != nil && ending.Reason == conversation.ReasonAgentFailed {
		ending.Reason = reason
	} else if last := t.queue.named(t.state.LastEnded); last != nil && last.Reason == conversation.ReasonAgentFailed && !t.working() {
		last.Reason = reason
		t.claim.noteSignIn(last.Outcome)
		t.queue.save(last)
	}
}
