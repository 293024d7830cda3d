package protocol

import "github.com/go-json-experiment/json/jsontext"

// DeltaParams are the params of a thread/delta notification.
type DeltaParams struct {
	ThreadID string  `json:"threadId"`
	Deltas   []Delta `json:"deltas"`
}

// DeltaKind says which fields of a Delta apply.
type DeltaKind string

// The kinds of delta grammar 3.
const (
	KindInputAccepted    DeltaKind = "input.accepted"
	KindInputProvider    DeltaKind = "input.provider"
	KindTurnOpen         DeltaKind = "turn.open"
	KindTurnMainRun      DeltaKind = "turn.mainRun"
	KindTurnBoundary     DeltaKind = "turn.boundary"
	KindTurnDiff         DeltaKind = "turn.diff"
	KindItemOpen         DeltaKind = "item.open"
	KindItemClose        DeltaKind = "item.close"
	KindItemProgress     DeltaKind = "item.progress"
	KindTextDelta        DeltaKind = "item.textDelta"
	KindTextClose        DeltaKind = "item.textClose"
	KindOutputDelta      DeltaKind = "item.outputDelta"
	KindOutputSnapshot   DeltaKind = "command.outputSnapshot"
	KindUsage            DeltaKind = "usage"
	KindContextWindow    DeltaKind = "contextWindow"
	KindContextCompacted DeltaKind = "context.compacted"
	KindContextCleared   DeltaKind = "context.cleared"
	KindThreadStarted    DeltaKind = "thread.started"
	KindThreadIdentity   DeltaKind = "thread.identity"
	KindThreadName       DeltaKind = "thread.name"
	KindExtensionState   DeltaKind = "extension.state"
	KindRateLimits       DeltaKind = "provider.rateLimits"
	KindProviderError    DeltaKind = "provider.error"
	KindProviderWarning  DeltaKind = "provider.warning"
	KindModelFallback    DeltaKind = "provider.modelFallback"
	KindUnhandled        DeltaKind = "unhandled"
	KindSessionEnded     DeltaKind = "session.ended"
	KindSessionReset     DeltaKind = "session.reset"
)

// Statuses of items and, but for StatusPending, of turns.
const (
	StatusPending     = "pending"
	StatusCompleted   = "completed"
	StatusFailed      = "failed"
	StatusInterrupted = "interrupted"
)

// Values of Delta.Channel: four for text, two for output.
const (
	ChannelAgentMessage     = "agentMessage"
	ChannelReasoningSummary = "reasoningSummary"
	ChannelReasoningText    = "reasoningText"
	ChannelPlan             = "plan"
	ChannelCommand          = "command"
	ChannelFileChange       = "fileChange"
)

// Values of Delta.Attach.
const (
	AttachOpen          = "open"
	AttachCurrentOrLast = "currentOrLast"
)

// Delta is one step of a thread's timeline. Marshalling writes only the fields
// of its Kind (see deltaShapes): required ones always, optional ones when set.
// It fails on a delta that a runtime would refuse. The tag wire names a field's member.
type Delta struct {
	Kind DeltaKind `wire:"kind"`
	// ProviderTurnID names the turn; empty means the current, unnamed one.
	ProviderTurnID string          `wire:"providerTurnId"`
	NoTurnFallback *NoTurnFallback `wire:"noTurnFallback"`
	ParentRef      string          `wire:"parentRef"`

	// Turns.
	ClientRequestID      string     `wire:"clientRequestId"`
	State                string     `wire:"state"`  // turn.mainRun: idle or running
	Status               string     `wire:"status"` // turn.boundary, item.close
	Error                *TurnError `wire:"error"`
	ProviderCheckpointID string     `wire:"providerCheckpointId"`
	ClaimIfIdle          bool       `wire:"claimIfIdle"`
	Diff                 string     `wire:"diff"`

	// Items and their streams.
	Key          Key           `wire:"key"`
	Item         *Item         `wire:"item"`
	Presentation *Presentation `wire:"presentation"`
	Attach       string        `wire:"attach"` // item.open, contextWindow
	Channel      string        `wire:"channel"`
	Text         string        `wire:"text"`
	// HasText tells an item.textClose with the text "", which discards the
	// stream, from one with no text. Writers need it only for that case.
	HasText          bool
	ResultText       *string  `wire:"resultText"`
	ExitCode         *float64 `wire:"exitCode"`
	AggregatedOutput *string  `wire:"aggregatedOutput"`
	ApprovalStatus   string   `wire:"approvalStatus"` // "denied" or empty
	Snapshot         *Item    `wire:"snapshot"`       // item.progress
	Flush            bool     `wire:"flush"`

	// Usage and context.
	Total              *Tokens          `wire:"total"`
	Last               *Tokens          `wire:"last"`
	ModelContextWindow *float64         `wire:"modelContextWindow"`
	PromptCacheTTLMs   *float64         `wire:"promptCacheTtlMs"`
	Used               *float64         `wire:"used"`
	Size               *float64         `wire:"size"`
	Estimated          bool             `wire:"estimated"`
	Cost               *Cost            `wire:"cost"`
	Context            *ContextSnapshot // contextWindow's "snapshot"

	// Thread state.
	ProviderThreadID string         `wire:"providerThreadId"`
	Name             string         `wire:"name"`
	Source           string         `wire:"source"`
	ExtensionKind    string         `wire:"extensionKind"`
	Payload          jsontext.Value `wire:"payload"`
	RateLimits       *RateLimits    `wire:"rateLimits"`

	// Diagnostics.
	Message       string     `wire:"message"` // also item.progress
	Detail        string     `wire:"detail"`  // provider.error
	WillRetry     *bool      `wire:"willRetry"`
	Category      string     `wire:"category"`
	ErrorInfo     *ErrorInfo `wire:"errorInfo"`
	SettlesTurn   bool       `wire:"settlesTurn"`
	ThreadScoped  bool       `wire:"threadScoped"`
	Summary       string     `wire:"summary"` // provider.warning
	Details       string     `wire:"details"` // provider.warning
	VouchedTurn   bool       `wire:"vouchedTurn"`
	OnlyIfNoTurn  bool       `wire:"onlyIfNoTurn"`
	OriginalModel string     `wire:"originalModel"`
	FallbackModel string     `wire:"fallbackModel"`
	Reason        string     `wire:"reason"`
	Raw           *Raw       `wire:"raw"`
	RawType       string     `wire:"rawType"`

	// Invalid is set by DeltaDecoder on a delta it could not accept. No other
	// field is meaningful then.
	Invalid *InvalidDelta
}

// InvalidDelta is a refused delta, kept so that it can be shown.
type InvalidDelta struct {
	Reason string
	JSON   jsontext.Value
}

// Key identifies an item: by ProviderItemID if it has a name, else by a
// Channel label of the bridge's choosing. ParentRef is the enclosing item.
type Key struct {
	ProviderItemID string `json:"providerItemId,omitzero"`
	Channel        string `json:"channel,omitzero"`
	ParentRef      string `json:"parentRef,omitzero"`
}

// TurnError says why a turn failed.
type TurnError struct {
	Message string `json:"message"`
}

// Raw is an agent's own message, in JSON-RPC form.
type Raw struct {
	JSONRPC string         `json:"jsonrpc"`
	Method  string         `json:"method"`
	ID      jsontext.Value `json:"id,omitzero"`
	Params  jsontext.Value `json:"params,omitzero"`
}

// NewRaw returns a Raw with its version filled in.
func NewRaw(method string, params jsontext.Value) *Raw {
	return &Raw{JSONRPC: "2.0", Method: method, Params: params}
}

// NoTurnFallback is what to record when a delta finds no turn.
type NoTurnFallback struct {
	Raw     Raw    `json:"raw"`
	RawType string `json:"rawType"`
}

// Tokens is a token breakdown. An absent cache count is not zero.
type Tokens struct {
	TotalTokens           float64  `json:"totalTokens"`
	InputTokens           float64  `json:"inputTokens"`
	CachedInputTokens     float64  `json:"cachedInputTokens"`
	CacheReadInputTokens  *float64 `json:"cacheReadInputTokens,omitzero"`
	CacheWriteInputTokens *float64 `json:"cacheWriteInputTokens,omitzero"`
	OutputTokens          float64  `json:"outputTokens"`
	ReasoningOutputTokens float64  `json:"reasoningOutputTokens"`
}

// Cost is what a session has cost so far.
type Cost struct {
	Amount   float64 `json:"amount"`
	Currency string  `json:"currency"`
}

// ContextSnapshot breaks down what fills the context window.
type ContextSnapshot struct {
	CapturedAt          string            `json:"capturedAt"`
	ProviderSessionID   string            `json:"providerSessionId"`
	ProviderTurnID      *string           `json:"providerTurnId"`
	Model               string            `json:"model"`
	UsedTokens          float64           `json:"usedTokens"`
	ContextWindowTokens float64           `json:"contextWindowTokens"`
	AutoCompactAtTokens *float64          `json:"autoCompactAtTokens"`
	Estimated           bool              `json:"estimated"`
	Categories          []ContextCategory `json:"categories"`
}

// ContextCategory is one share of the context window.
type ContextCategory struct {
	ID      string         `json:"id"`
	Label   string         `json:"label"`
	Kind    string         `json:"kind"`
	Tokens  float64        `json:"tokens"`
	Entries []ContextEntry `json:"entries"`
}

// ContextEntry is one part of a ContextCategory.
type ContextEntry struct {
	ID     string  `json:"id"`
	Label  string  `json:"label"`
	Tokens float64 `json:"tokens"`
}

// RateLimits is the state of an account's limits.
type RateLimits struct {
	ProviderID    string            `json:"providerId"`
	Status        string            `json:"status"`
	Kind          string            `json:"kind"`
	Windows       []RateLimitWindow `json:"windows"`
	ReachedReason *string           `json:"reachedReason"`
	OverageStatus *string           `json:"overageStatus"`
	OverageReason *string           `json:"overageReason"`
}

// RateLimitWindow is one period over which a limit is counted.
type RateLimitWindow struct {
	ProviderKey *string  `json:"providerKey"`
	Label       *string  `json:"label"`
	Status      string   `json:"status"`
	ResetsAtMs  *float64 `json:"resetsAtMs"`
}

// ErrorInfo classifies a provider.error.
type ErrorInfo struct {
	Category       string   `json:"category"`
	ProviderCode   *string  `json:"providerCode"`
	HTTPStatusCode *float64 `json:"httpStatusCode"`
}
