package session

import (
	"strings"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
)

func (t *Thread) needsRename() bool {
	s := t.state.Session
	return s != nil && s.Open && t.title() != "" && t.title() != t.state.Title && t.claim.capabilities().ThreadRename
}

func (t *Thread) rename() {
	t.request(protocol.MethodThreadNameSet, t.title(), protocol.ThreadNameSetParams{Ref: t.ref(), Title: t.title()})
}

func (t *Thread) renamed(title string, rejection *protocol.Error) {
	if rejection != nil {
		if _, again := t.recoverFrom(protocol.MethodThreadNameSet, rejection, conversation.ReasonRejected); again {
			return
		}
	}
	t.state.Title = title
	t.state.Retry = retry{}
	t.warnIfRejected("rename the session", rejection)
}

func (t *Thread) needsArchive() bool {
	return t.spec != nil && t.spec.Archived && !t.state.Archived && t.state.CanArchive && t.state.ProviderThreadID != ""
}

func (t *Thread) archive() {
	t.state.CanArchive = t.claim.capabilities().ThreadArchive
	if t.state.CanArchive {
		t.request(protocol.MethodThreadArchive, "", t.ref())
	}
}

func (t *Thread) archived(rejection *protocol.Error) {
	t.state.Archived = true
	if !t.warnIfRejected("archive the session", rejection) {
		t.emit(event.TypeSession, "", event.Session{Change: event.SessionArchived})
	}
}

func (t *Thread) needsUnarchive() bool {
	return t.state.Retry.Unarchive != "" || t.state.Archived && !t.spec.Archived && t.claim.capabilities().ThreadArchive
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
	t.state.Archived = false
	t.state.Retry.Unarchive = ""
	if !t.warnIfRejected("unarchive the session", rejection) {
		t.emit(event.TypeSession, "", event.Session{Change: event.SessionUnarchived})
	} else if original != "" {
		t.failNext(because(conversation.ReasonRejected, strings.TrimSpace(original)))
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
