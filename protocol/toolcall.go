package protocol

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"
)

// Origin says where a bridge's request comes from.
type Origin struct {
	ProviderThreadID string `json:"providerThreadId"`
	// ThreadID may be missing, and then ProviderThreadID routes the request.
	ThreadID string `json:"threadId,omitzero"`
	// TurnID is the bridge's id for the turn. Empty means the active turn.
	TurnID NullString `json:"turnId"`
}

// DynamicToolServer is the server of a dynamic tool's item.
const DynamicToolServer = "bb"

// ToolCallParams calls a dynamic tool.
type ToolCallParams struct {
	Origin
	CallID    string         `json:"callId"`
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments"`
}

// Validate implements Validator.
func (p ToolCallParams) Validate() error {
	return errors.Join(nonEmpty("providerThreadId", p.ProviderThreadID), nonEmpty("callId", p.CallID), nonEmpty("tool", p.Tool))
}

// ToolCallResult is the tool's answer.
type ToolCallResult struct {
	Success      bool          `json:"success"`
	ContentItems []ToolContent `json:"contentItems"`
}

// Types of ToolContent.
const (
	ToolContentText  = "inputText"
	ToolContentImage = "inputImage"
)

// ToolContent is text, or an image as "data:MIME;base64,DATA".
type ToolContent struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitzero"`
	ImageURL string `json:"imageUrl,omitzero"`
}

// TextToolResult is an answer of one text.
func TextToolResult(success bool, text string) ToolCallResult {
	return ToolCallResult{success, []ToolContent{{Type: ToolContentText, Text: text}}}
}

func (c ToolContent) requiredKeys() []string {
	if c.Type == ToolContentImage {
		return []string{"imageUrl"}
	}
	return []string{"text"}
}

// MarshalJSON implements json.Marshaler.
func (c ToolContent) MarshalJSON() ([]byte, error) {
	type plain ToolContent
	return marshalVariant(plain(c), c.requiredKeys())
}

// Validate implements Validator.
func (c ToolContent) Validate() error {
	return oneOf("type", c.Type, ToolContentText, ToolContentImage)
}
