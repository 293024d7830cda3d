package session

import (
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
)

// needsCleanup stays true for an expired thread once its session is discarded, even if an entry comes.
func (t *Thread) needsCleanup() bool {
	expired := t.spec != nil && t.spec.Expired && t.queue.first(conversation.Queued) == nil && t.queue.first(conversation.Running) == nil
	return !t.freed && (t.deleted || t.discarded || expired)
}

// cleanUp takes the next step in freeing a thread: release, discard, remove.
func (t *Thread) cleanUp() {
	switch s := t.state.Session; {
	case s != nil && s.Wedged || t.claim.forkPendingFrom(t.id):
	case s != nil && s.Open:
		t.stopSession()
	case t.state.ProviderThreadID != "" && !t.discarded:
		t.detach()
		t.discarded = true
		t.request(protocol.MethodThreadDiscard, "", t.ref())
	default:
		t.detach()
		t.runTask(taskRemove, "", stream.Task{Remove: true})
	}
}

func (t *Thread) removed(result stream.TaskResult) {
	if result.Error != "" {
		t.emit(event.TypeWarning, "", event.Warning{Category: event.WarningGeneral, Summary: "could not remove the workspace", Details: result.Error})
	}
	t.Free()
}

// Free records that the thread's workspace and session are gone. A Thread that takes the
// conversation up later starts with new ones.
func (t *Thread) Free() {
	if ending := t.state.Ending; ending != nil {
		if ending.Push {
			ending.Outcome = notPushed("its workspace was freed first")
		}
		t.endEnding()
	}
	t.withdrawIfDeleted()
	if t.state.Used {
		t.state.Summary.ContextLost = "its workspace and session were freed, after a deletion or an expiry"
	}
	t.state = threadState{
		standing: standing{
			Sessions: t.state.Sessions, LastEnded: t.state.LastEnded, LastStarted: t.state.LastStarted, TitleAsked: t.state.TitleAsked,
		},
		askState: askState{AskCount: t.state.AskCount}, Spent: t.state.Spent, Summary: t.state.Summary,
	}
	t.emit(event.TypeSession, "", event.Session{Change: event.SessionFreed})
	t.freed = true
}
