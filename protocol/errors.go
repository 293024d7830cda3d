package protocol

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// Error codes.
const (
	CodeMethodNotFound            = -32601
	CodeInvalidParams             = -32602
	CodeBridgeError               = -32000
	CodeNoActiveTurn              = -32001
	CodeSessionNotRestorable      = -32002
	CodeForkCheckpointUnsupported = -32003
	CodeMissingExecutable         = -32004
)

// Error is a failed response.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	// Data has no single type. Hint reads the one form that matters.
	Data jsontext.Value `json:"data,omitzero"`
}

// Errorf makes an Error.
func Errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// UnmarshalJSON takes an error of any shape, so that a malformed one still fails its request.
func (e *Error) UnmarshalJSON(data []byte) error {
	var wire struct {
		Code    float64        `json:"code"`
		Message string         `json:"message"`
		Data    jsontext.Value `json:"data"`
	}
	*e = Error{Code: CodeBridgeError, Message: string(data)}
	if Unmarshal(data, &wire) == nil {
		*e = Error{Code: int(wire.Code), Message: wire.Message, Data: wire.Data}
	}
	return nil
}

// Kinds of Hint.
const (
	HintSessionArchived    = "sessionArchived"
	HintAuthRequired       = "authRequired"
	HintRestartRecommended = "restartRecommended"
	HintStaleTurn          = "staleTurn"
	HintRateLimited        = "rateLimited"
)

// Hint tells the runtime how to recover. It acts on Kind, never on Message.
type Hint struct {
	Kind      string `json:"kind"`
	Message   string `json:"message"`
	Retryable bool   `json:"retryable"`
}

// Known reports whether the hint is of a kind that this version acts on.
func (h Hint) Known() bool {
	switch h.Kind {
	case HintSessionArchived, HintAuthRequired, HintRestartRecommended, HintStaleTurn, HintRateLimited:
		return true
	}
	return false
}

type errorData struct {
	Recovery Hint `json:"recovery"`
}

// Hint returns the error's hint. It is nil if there is none, or it is malformed or of an unknown kind.
func (e *Error) Hint() *Hint {
	var data errorData
	if e == nil || Unmarshal(e.Data, &data) != nil || !data.Recovery.Known() {
		return nil
	}
	return &data.Recovery
}

// WithHint returns a copy of e that carries a hint with e's message.
func (e *Error) WithHint(kind string, retryable bool) *Error {
	data, _ := Marshal(errorData{Hint{Kind: kind, Message: e.Message, Retryable: retryable}}) // Plain fields always encode.
	return &Error{Code: e.Code, Message: e.Message, Data: data}
}
