package protocol

import "github.com/go-json-experiment/json/jsontext"

// ThreadIdentityParams announces a session's id, before its deltas and whenever it changes.
type ThreadIdentityParams struct {
	Ref
	SessionRestorable *bool `json:"sessionRestorable,omitzero"`
}

// SessionReplacedParams says that the bridge rebuilt a thread's session.
type SessionReplacedParams struct {
	ThreadID         string     `json:"threadId"`
	ProviderThreadID NullString `json:"providerThreadId"`
	Reason           string     `json:"reason"`
	ContextLost      bool       `json:"contextLost,omitzero"`
	ShowRuntimeNote  bool       `json:"showRuntimeNote,omitzero"`
}

// ProviderRecoveryParams is a recovery hint that the bridge sends by itself, and not in answer to a request.
type ProviderRecoveryParams struct {
	Hint
	ThreadID string `json:"threadId,omitzero"`
}

// ErrorParams is a warning. It settles no turn.
type ErrorParams struct {
	Message          string `json:"message"`
	ThreadID         string `json:"threadId,omitzero"`
	ProviderThreadID string `json:"providerThreadId,omitzero"`
}

// CancelledParams withdraws one of the bridge's own requests, which then needs no answer.
type CancelledParams struct {
	RequestID jsontext.Value `json:"requestId"`
}
