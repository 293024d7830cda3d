package main

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// message has the fields of every line that the bridge reads.
type message struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	UUID    string `json:"uuid"`
	Parent  string `json:"parent_tool_use_id"`

	RequestID string          `json:"request_id"`
	Request   toolRequest     `json:"request"`
	Response  controlResponse `json:"response"`
	Event     streamEvent     `json:"event"`
	Message   apiMessage      `json:"message"`
	// Error is set on a message that Claude Code made up to show a failure.
	Error string `json:"error"`

	Status         string `json:"status"`
	PermissionMode string `json:"permissionMode"`
	CompactError   string `json:"compact_error"`
	ErrorStatus    int    `json:"error_status"`
	State          string `json:"state"`
	TaskID         string `json:"task_id"`
	Summary        string `json:"summary"`
	Content        string `json:"content"`
	Tasks          []task `json:"tasks"`
	RateLimit      struct {
		Status   string  `json:"status"`
		ResetsAt float64 `json:"resetsAt"`
	} `json:"rate_limit_info"`

	IsError    bool     `json:"is_error"`
	Result     string   `json:"result"`
	Errors     []string `json:"errors"`
	APIStatus  int      `json:"api_error_status"`
	Reason     string   `json:"terminal_reason"`
	Cost       float64  `json:"total_cost_usd"`
	StopReason string   `json:"stop_reason"`
	// ModelUsage has every call since the last result, of sub-agents and compactions too.
	ModelUsage map[string]modelUsage `json:"model_usage_since_last_result"`
}

type apiMessage struct {
	ID      string  `json:"id"`
	Model   string  `json:"model"`
	Content []block `json:"content"`
	Usage   usage   `json:"usage"`
}

type block struct {
	Type      string         `json:"type"`
	Text      string         `json:"text"`
	Thinking  string         `json:"thinking"`
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Input     jsontext.Value `json:"input"`
	ToolUseID string         `json:"tool_use_id"`
	Content   jsontext.Value `json:"content"`
	IsError   bool           `json:"is_error"`
	// StopReason is in the delta of a message's last event.
	StopReason string `json:"stop_reason"`
}

type streamEvent struct {
	Type    string     `json:"type"`
	Message apiMessage `json:"message"`
	Delta   block      `json:"delta"`
	Usage   usage      `json:"usage"`
}

// quiet messages are known, and add nothing to a timeline.
var quiet = []string{
	"keep_alive", "tool_progress", "tool_use_summary", "command_lifecycle", "system/thinking_tokens",
	"system/task_started", "system/task_progress", "system/task_updated", "system/permission_denied",
	"system/hook_started", "system/hook_progress", "system/hook_response", "system/commands_changed",
	"system/notification", "system/per_turn_effort_changed", "system/model_refusal_no_fallback",
}

func (s *session) handle(line []byte) {
	m := agent.Decode[message](line)
	kind := m.Type
	if kind == "system" {
		kind += "/" + m.Subtype
	}
	switch kind {
	case "": // Not one of its messages.
	case "control_response":
		id, _ := strconv.ParseInt(m.Response.RequestID, 10, 64)
		s.child.Resolve(id, line)
	case "control_request":
		s.request(m, line)
	case "control_cancel_request":
		if withdraw := s.withdraw[m.RequestID]; withdraw != nil {
			withdraw()
		}
	case "system/init":
		s.Resumed() // The end of background work starts a run with no prompt.
	case "system/session_state_changed":
		if m.State == "idle" {
			s.wentIdle()
		}
	case "system/background_tasks_changed":
		s.tasksChanged(m.Tasks)
	case "system/status":
		s.status(m)
	case "system/compact_boundary":
		s.Compacted()
	case "system/informational":
		s.Emit(kit.Warning(m.Content, ""))
	case "system/api_retry":
		s.EndText()
		s.Retrying(agent.Failure{Message: m.Error, Status: m.ErrorStatus})
	case "system/task_notification":
		s.BackgroundEnded(m.TaskID, m.Status, m.Summary)
	case "rate_limit_event":
		s.rateLimited(m)
	case "stream_event":
		s.stream(m)
	case "assistant":
		s.assistant(m)
	case "user":
		s.user(m)
	case "result":
		s.result(m)
	default:
		if !slices.Contains(quiet, kind) {
			s.Unhandled(kind, bytes.Clone(line))
		}
	}
}

func (s *session) status(m message) {
	if m.PermissionMode != "" {
		s.swapMode(m.PermissionMode)
	}
	if m.Status == "compacting" {
		s.Compacting()
	}
	if m.CompactError != "" {
		s.Emit(kit.Warning("The context was not compacted", m.CompactError))
	}
}

func (s *session) rateLimited(m message) {
	status := cmp.Or(map[string]string{"allowed": "allowed", "allowed_warning": "warning", "rejected": "blocked"}[m.RateLimit.Status], "unknown")
	window := protocol.RateLimitWindow{Status: status}
	if m.RateLimit.ResetsAt > 0 {
		window.ResetsAtMs = new(m.RateLimit.ResetsAt * 1000)
	}
	s.Emit(protocol.Delta{Kind: protocol.KindRateLimits, RateLimits: &protocol.RateLimits{
		ProviderID: "claude", Status: status, Kind: "subscription-window", Windows: []protocol.RateLimitWindow{window},
	}})
}

func (s *session) stream(m message) {
	if m.Parent != "" {
		return
	}
	switch e := m.Event; e.Type {
	case "message_start":
		// After a stop at the output limit the model is asked to go on, and the two are one message.
		if !s.cutShort {
			s.EndText()
		}
		s.cutShort = false
		s.streamed[e.Message.ID] = true
		s.call = e.Message.Usage
		s.model = e.Message.Model
	case "content_block_delta":
		s.say(e.Delta)
	case "message_delta":
		s.cutShort = e.Delta.StopReason == "max_tokens"
		if !s.cutShort {
			s.EndText()
		}
		s.call.Output = e.Usage.Output
		s.call.Input = cmp.Or(e.Usage.Input, s.call.Input)
		s.count(s.call)
	}
}

func (s *session) say(b block) {
	s.Say(protocol.ChannelReasoningText, b.Thinking)
	s.Say(protocol.ChannelAgentMessage, b.Text)
}

func (s *session) assistant(m message) {
	if m.Error != "" || m.Message.Model == "<synthetic>" {
		return // The result says the same.
	}
	streamed := s.streamed[m.Message.ID]
	if !streamed { // A sub-agent's, or a retry without streaming.
		s.streamed[m.Message.ID] = m.Parent != ""
		s.count(m.Message.Usage)
	}
	if m.Parent == "" {
		s.checkpoint = m.UUID
	}
	for _, b := range m.Message.Content {
		if b.Type == "tool_use" {
			s.announced[b.ID] = &toolUse{parent: m.Parent, name: b.Name, input: b.Input}
		} else if !streamed && m.Parent == "" {
			s.EndText()
			s.say(b)
			s.EndText()
		}
	}
}

func (s *session) user(m message) {
	s.mu.Lock()
	text, wasUnread := s.unread[m.UUID]
	delete(s.unread, m.UUID)
	s.mu.Unlock()
	if wasUnread {
		s.SteerRead(text)
	}
	for _, b := range m.Message.Content {
		if b.Type == "tool_result" {
			s.closeTool(b)
		}
	}
}
