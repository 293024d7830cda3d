// Package hostentry has the methods that an artifact can serve as a worker, beside or in place of
// being a bridge. A native artifact handles them with kit.Handle, like any method.
package hostentry

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// The methods.
const (
	MethodComplete     = "ai.inference.complete" // CompleteParams, Result
	MethodTranscribe   = "ai.voice.transcribe"   // TranscribeParams, Result
	MethodResolveRoots = "resolveNativeRoots"    // ResolveParams, Roots
)

// Call is what every call of a service has.
type Call struct {
	ServiceID string `json:"serviceId"`
	Model     string `json:"model"`
	TimeoutMs int64  `json:"timeoutMs"`
}

// CompleteParams asks for a value that fits a JSON Schema.
type CompleteParams struct {
	Call
	ReasoningEffort string         `json:"reasoningEffort"`
	Prompt          string         `json:"prompt"`
	OutputSchema    jsontext.Value `json:"outputSchema"`
}

// TranscribeParams asks for the words of a recording.
type TranscribeParams struct {
	Call
	Audio    []byte `json:"audioBase64"`
	MimeType string `json:"mimeType"`
	Filename string `json:"filename"`
	// Prompt is null, or text that helps the model with names and spelling.
	Prompt *string `json:"prompt"`
}

// Result has a Value or a Text if it is OK, and otherwise a Code and a Message.
type Result struct {
	OK      bool           `json:"ok"`
	Model   string         `json:"model,omitzero"`
	Value   jsontext.Value `json:"value,omitzero"`
	Text    string         `json:"text,omitzero"`
	Code    Code           `json:"code,omitzero"`
	Message string         `json:"message,omitzero"`
}

// Code is the kind of a failure.
type Code string

// The codes.
const (
	Timeout            Code = "timeout"
	RateLimited        Code = "rate_limited"
	ServiceUnavailable Code = "service_unavailable"
	AuthRequired       Code = "auth_required"
	RequestFailed      Code = "request_failed"
	InvalidResponse    Code = "invalid_response"
)

// Passing reports whether it is worth asking again.
func (c Code) Passing() bool { return c == Timeout || c == RateLimited || c == ServiceUnavailable }

// Failure is a Result that is not OK.
func Failure(code Code, format string, args ...any) Result {
	return Result{Code: code, Message: fmt.Sprintf(format, args...)}
}
