package main

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// event has the fields of every line that the bridge reads.
type event struct {
	Type    string         `json:"type"`
	ID      string         `json:"id"`
	Success bool           `json:"success"`
	Error   string         `json:"error"`
	Data    jsontext.Value `json:"data"`

	Message chatMessage `json:"message"`
	Update  struct {
		Type  string `json:"type"`
		Delta string `json:"delta"`
	} `json:"assistantMessageEvent"`

	CallID  string `json:"toolCallId"`
	Partial body   `json:"partialResult"`
	Result  *body  `json:"result"`
	IsError bool   `json:"isError"`

	Method      string `json:"method"`
	Title       string `json:"title"`
	Placeholder string `json:"placeholder"`

	Reason       string `json:"reason"`
	WillRetry    bool   `json:"willRetry"`
	ErrorMessage string `json:"errorMessage"`
}

type chatMessage struct {
	Role       string `json:"role"`
	StopReason string `json:"stopReason"`
	Error      string `json:"errorMessage"`
	body
}

type usage struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
	Cost       struct {
		Total float64 `json:"total"`
	} `json:"cost"`
}

// quiet events are known, and add nothing to a timeline.
var quiet = []string{
	"", "turn_start", "turn_end", "message_start", "queue_update", "auto_retry_end", "session_info_changed", "thinking_level_changed",
	"entry_appended", "summarization_retry_scheduled", "summarization_retry_attempt_start", "summarization_retry_finished",
}

func (s *session) handle(line []byte) {
	switch e := agent.Decode[event](line); e.Type {
	case "response":
		id, _ := strconv.ParseInt(e.ID, 10, 64)
		s.child.Resolve(id, line)
	case "extension_ui_request":
		s.dialog(e, line)
	case "agent_start":
		s.continuing.Store(false)
	case "agent_end", "agent_settled":
		go s.settle(s.Context())
	case "auto_retry_start":
		s.continuing.Store(true)
		s.Retrying(failureOf(e.ErrorMessage))
	case "compaction_start":
		s.Compacting()
	case "compaction_end":
		s.compactionEnded(e)
	case "message_update":
		if channel := map[string]string{"text_delta": protocol.ChannelAgentMessage, "thinking_delta": protocol.ChannelReasoningText}[e.Update.Type]; channel != "" {
			s.Say(channel, e.Update.Delta)
		}
	case "message_end":
		s.messageEnded(e.Message)
	case "tool_execution_start": // The item opens with the request for approval, which has the final arguments.
	case "tool_execution_update":
		s.OutputSoFar(e.CallID, e.Partial.text())
	case "tool_execution_end":
		if item, open := s.Item(e.CallID); open && e.Result != nil {
			s.Close(e.CallID, item, e.IsError, e.Result.text())
		}
	case "extension_error":
		s.Emit(kit.Warning("One of Pi's extensions failed", e.Error))
	default:
		if !slices.Contains(quiet, e.Type) {
			s.Unhandled(e.Type, bytes.Clone(line))
		}
	}
}

func (s *session) messageEnded(m chatMessage) {
	if m.Role == "user" {
		s.SteerRead(m.text())
	}
	if m.Role != "assistant" {
		return
	}
	s.last.Store(&m)
	s.EndText()
	if used := s.count(m.Usage); used > 0 {
		s.ContextWindow(used, s.model.Window)
	}
}

func (s *session) count(u usage) (total float64) {
	tokens := agent.Tokens(u.Input, u.Output, u.CacheRead, u.CacheWrite)
	s.Used(tokens, s.model.Window)
	s.AddCost(u.Cost.Total)
	return tokens.TotalTokens
}

func (s *session) compactionEnded(e event) {
	if e.Result != nil {
		s.count(e.Result.Usage)
		s.Compacted()
	}
	if e.Reason != "manual" {
		s.continuing.Store(e.WillRetry)
		go s.settle(s.Context())
	}
}

// statusPrefix finds the HTTP status, which Pi's model clients put at the start of a message.
var statusPrefix = regexp.MustCompile(`^\D{0,40}\b([45]\d\d)\b`)

func failureOf(message string) agent.Failure {
	f := agent.Failure{Message: message}
	if match := statusPrefix.FindStringSubmatch(message); match != nil {
		f.Status, _ = strconv.Atoi(match[1])
	}
	return f
}
