package session

import (
	"strings"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/protocol"
)

func (t *Thread) needsRename() bool {
	s := t.state.Session
	return s != nil && s.Open && t.title() != "" && t.title() != t.state.Title && t.pod.capabilities().ThreadRename
}

func (t *Thread) rename() {
	t.request(protocol.MethodThreadNameSet, t.title(), protocol.ThreadNameSetParams{Ref: t.ref(), Title: t.title()})
}

func (t *Thread) renamed(title string, rejection *protocol.Error) {
	if rejection != nil {
		if _, again := t.recoverFrom(protocol.MethodThreadNameSet, rejection, ReasonRejected); again {
			return
		}
	}
	t.state.Title, t.state.Retry = title, retry{}
	t.warnIfRejected("rename the session", rejection)
}

func (t *Thread) needsArchive() bool {
	return t.spec != nil && t.spec.Archived && !t.state.Archived && t.state.CanArchive && t.state.ProviderThreadID != ""
}

func (t *Thread) archive() {
	if t.state.CanArchive = t.pod.capabilities().ThreadArchive; t.state.CanArchive {
		t.request(protocol.MethodThreadArchive, "", t.ref())
	}
	t.touch()
}

func (t *Thread) archived(rejection *protocol.Error) {
	t.state.Archived = true
	if !t.warnIfRejected("archive the session", rejection) {
		t.emit(event.TypeSession, "", event.Session{Change: event.SessionArchived})
	}
}

func (t *Thread) needsUnarchive() bool {
	return t.state.Retry.Unarchive != "" || t.state.Archived && !t.spec.Archived && t.pod.capabilities().ThreadArchive
}

func (t *Thread) unarchive() {
	ref := t.ref()
	if fork := t.state.Fork; fork.pending() {
		ref = protocol.Ref{ThreadID: fork.Source, ProviderThreadID: fork.ProviderThreadID}
	}
	t.request(protocol.MethodThreadUnarchive, "", ref)
}

func (t *Thread) unarchived(rejection *protocol.Error) {
	original := t.state.Retry.Unarchive
	t.state.Archived, t.state.Retry.Unarchive = false, ""
	if !t.warnIfRejected("unarchive the session", rejection) {
		t.emit(event.TypeSession, "", event.Session{Change: event.SessionUnarchived})
	} else if original != "" {
		t.failNext(Problem{ReasonRejected, strings.TrimSpace(original)})
	}
}

func (t *Thread) warnIfRejected(what string, rejection *protocol.Error) (rejected bool) {
	if rejection == nil {
		return false
	}
	if rejection.Code != protocol.CodeMethodNotFound {
		t.emit(event.TypeWarning, "", event.Warning{Category: event.WarningGeneral, Summary: "the bridge did not " + what, Details: rejection.Message})
	}
	return true
}

// needsCleanup stays true for an expired thread once its session is discarded, even if an entry comes.
func (t *Thread) needsCleanup() bool {
	return t.spec != nil && !t.freed && (t.spec.Deleted || t.discarded || t.spec.Expired && t.firstOpen(Queued) == nil && t.firstOpen(Running) == nil)
}

// cleanUp takes the next step in freeing a thread: release, discard, remove.
func (t *Thread) cleanUp() {
	switch s := t.state.Session; {
	case s != nil && s.Wedged || t.pod.forkPendingFrom(t.id):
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
	if t.state.Ending != nil {
		t.endEnding()
	}
	if t.state.Used {
		t.state.Summary.ContextLost = "its workspace and session were freed, after a deletion or an expiry"
	}
	t.state = threadState{
		Sessions: t.state.Sessions, AskCount: t.state.AskCount, LastEnded: t.state.LastEnded, LastStarted: t.state.LastStarted,
		Spent: t.state.Spent, Summary: t.state.Summary, TitleAsked: t.state.TitleAsked,
	}
	t.emit(event.TypeSession, "", event.Session{Change: event.SessionFreed})
	t.freed = true
	t.touch()
}
