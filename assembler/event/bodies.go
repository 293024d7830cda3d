package event

import (
	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
)

// ItemBody is the body of the events that carry an item.
type ItemBody struct {
	Item Item `json:"item"`
}

// ThreadName is the body of thread/name/updated.
type ThreadName struct {
	ThreadName string `json:"threadName"`
	Source     string `json:"source,omitzero"`
}

// ExtensionState is the body of thread/extensionState/updated.
type ExtensionState struct {
	Kind    string         `json:"kind"`
	Payload jsontext.Value `json:"payload"`
}

// TokenUsage is the body of thread/tokenUsage/updated.
type TokenUsage struct {
	Usage TokenCounts `json:"tokenUsage"`
}

// TokenCounts are a session's running total and its last request's share.
type TokenCounts struct {
	Total              protocol.Tokens `json:"total"`
	Last               protocol.Tokens `json:"last"`
	ModelContextWindow *float64        `json:"modelContextWindow"`
	PromptCacheTTLMs   *float64        `json:"promptCacheTtlMs,omitzero"`
}

// ContextWindow is the body of thread/contextWindowUsage/updated.
type ContextWindow struct {
	Usage ContextWindowUsage `json:"contextWindowUsage"`
}

// ContextWindowUsage says how full the context window is.
type ContextWindowUsage struct {
	UsedTokens         *float64                  `json:"usedTokens"`
	ModelContextWindow *float64                  `json:"modelContextWindow"`
	Estimated          bool                      `json:"estimated"`
	Snapshot           *protocol.ContextSnapshot `json:"snapshot,omitzero"`
	Cost               *protocol.Cost            `json:"cost,omitzero"`
}

// TurnStarted is the body of turn/started. Only a child turn has a Parent.
type TurnStarted struct {
	Parent string `json:"parentToolCallId,omitzero"`
}

// InputAccepted is the body of turn/input/accepted.
type InputAccepted struct {
	ClientRequestID string `json:"clientRequestId"`
}

// MainRun is the body of turn/mainRun/updated.
type MainRun struct {
	State string `json:"state"`
}

// TurnDiff is the body of turn/diff/updated.
type TurnDiff struct {
	Diff string `json:"diff"`
}

// TurnCompleted is the body of turn/completed.
type TurnCompleted struct {
	Status               string              `json:"status"`
	Error                *protocol.TurnError `json:"error,omitzero"`
	ProviderCheckpointID string              `json:"providerCheckpointId,omitzero"`
}

// ToolCallProgress is the body of item/toolCall/progress.
type ToolCallProgress struct {
	ItemID  string `json:"itemId"`
	Message string `json:"message,omitzero"`
	Parent  string `json:"parentToolCallId,omitzero"`
}

// ProviderError is the body of provider/error.
type ProviderError struct {
	Message   string              `json:"message"`
	Detail    string              `json:"detail,omitzero"`
	WillRetry *bool               `json:"willRetry,omitzero"`
	ErrorInfo *protocol.ErrorInfo `json:"errorInfo,omitzero"`
}

// Retrying reports whether the agent goes on after the error.
func (e ProviderError) Retrying() bool { return e.WillRetry != nil && *e.WillRetry }

// WarningGeneral is the default category of a Warning.
const WarningGeneral = "general"

// Warning is the body of provider/warning.
type Warning struct {
	Category string `json:"category"`
	Summary  string `json:"summary,omitzero"`
	Details  string `json:"details,omitzero"`
}

// ModelFallback is the body of provider/modelFallback.
type ModelFallback struct {
	OriginalModel string `json:"originalModel"`
	FallbackModel string `json:"fallbackModel"`
	Reason        string `json:"reason"`
	Message       string `json:"message"`
}

// RateLimits is the body of provider/rateLimits/updated.
type RateLimits struct {
	RateLimits protocol.RateLimits `json:"rateLimits"`
}

// Unhandled is the body of provider/unhandled.
type Unhandled struct {
	ProviderID string       `json:"providerId"`
	RawType    string       `json:"rawType"`
	RawEvent   protocol.Raw `json:"rawEvent"`
	Parent     string       `json:"parentToolCallId,omitzero"`
	// Reason is set when Bobbin, not the bridge, set the message aside.
	Reason string `json:"reason,omitzero"`
}

// SystemError is the body of system/error.
type SystemError struct {
	Code    string `json:"code,omitzero"`
	Message string `json:"message"`
	Detail  string `json:"detail,omitzero"`
}
