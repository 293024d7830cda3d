package main

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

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
	TaskID         string `json:"task_id"`
	TaskType       string `json:"task_type"`
	ToolUseID      string `json:"tool_use_id"`
	Summary        string `json:"summary"`
	Content        string `json:"content"`
	ToolResult     struct {
		BackgroundTaskID string `json:"backgroundTaskId"`
		AgentID          string `json:"agentId"`
		Status           string `json:"status"`
	} `json:"tool_use_result"`
	RateLimit struct {
		Status   string  `json:"status"`
		ResetsAt float64 `json:"resetsAt"`
	} `json:"rate_limit_info"`

	IsError    bool     `json:"is_error"`
	Result     string   `json:"result"`
	Errors     []string `json:"errors"`
	APIStatus  int      `json:"api_error_status"`
	Reason     string   `json:"terminal_reason"`
	Cost       float64  `json:"total_cost_usd"`
	ModelUsage map[string]struct {
		Window float64 `json:"contextWindow"`
	} `json:"modelUsage"`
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
}

type streamEvent struct {
	Type    string     `json:"type"`
	Message apiMessage `json:"message"`
	Delta   block      `json:"delta"`
	Usage   usage      `json:"usage"`
}

type usage struct {
	Input      float64 `json:"input_tokens"`
	Output     float64 `json:"output_tokens"`
	CacheRead  float64 `json:"cache_read_input_tokens"`
	CacheWrite float64 `json:"cache_creation_input_tokens"`
}

func (u usage) tokens() protocol.Tokens {
	return agent.Tokens(u.Input, u.Output, u.CacheRead, u.CacheWrite)
}

// quiet messages are known, and add nothing to a timeline.
var quiet = []string{
	"keep_alive", "tool_progress", "tool_use_summary", "command_lifecycle", "system/session_state_changed", "system/thinking_tokens",
	"system/task_started", "system/task_progress", "system/task_updated", "system/background_tasks_changed", "system/permission_denied",
	"system/hook_started", "system/hook_progress", "system/hook_response", "system/commands_changed",
	"system/notification", "system/per_turn_effort_changed",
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
		s.OpenTurn() // The end of background work starts a turn with no prompt.
	case "system/status":
		s.status(m)
	case "system/compact_boundary":
		s.Compacted()
	case "system/informational":
		s.Emit(kit.Warning(m.Content, ""))
	case "system/api_retry":
		s.Retrying(agent.Failure{Message: m.Error, Status: m.ErrorStatus})
	case "system/task_notification":
		s.backgroundEnded(m)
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
		s.streamed[e.Message.ID], s.call, s.model = true, e.Message.Usage, e.Message.Model
	case "content_block_delta":
		s.say(e.Delta)
	case "content_block_stop":
		s.EndText()
	case "message_delta":
		s.call.Output, s.call.Input = e.Usage.Output, cmp.Or(e.Usage.Input, s.call.Input)
		s.Used(s.call.tokens(), 0)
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
		s.Used(m.Message.Usage.tokens(), 0)
	}
	if m.Parent == "" {
		s.checkpoint = m.UUID
	}
	for _, b := range m.Message.Content {
		if b.Type == "tool_use" {
			s.openTool(b.ID, m.Parent, b.Name, b.Input)
		} else if !streamed && m.Parent == "" {
			s.say(b)
			s.EndText()
		}
	}
}

func (s *session) user(m message) {
	s.mu.Lock()
	delete(s.unread, m.UUID)
	s.mu.Unlock()
	for _, b := range m.Message.Content {
		if b.Type == "tool_result" {
			s.closeTool(m, b)
		}
	}
}

var resultCategories = map[string]string{
	"error_max_turns": "max-turns", "error_max_budget_usd": "budget-exceeded", "prompt_too_long": "context-window-exceeded",
}

func (s *session) result(m message) {
	s.SetLifetimeCost(protocol.Cost{Amount: m.Cost, Currency: "USD"})
	if used := s.call.tokens().TotalTokens; used > 0 {
		window := m.ModelUsage[s.model].Window
		for _, other := range m.ModelUsage { // Its key can have a suffix that the API's name lacks.
			window = cmp.Or(window, other.Window)
		}
		s.ContextWindow(used, window)
	}
	s.call = usage{}
	clear(s.streamed)
	clear(s.withdraw)

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case strings.HasPrefix(m.Reason, "aborted"):
		s.End(protocol.StatusInterrupted, "")
	case m.IsError:
		clear(s.unread)
		category := cmp.Or(resultCategories[m.Subtype], resultCategories[m.Reason])
		s.Fail(agent.Failure{Message: cmp.Or(m.Result, strings.Join(m.Errors, "\n")), Status: m.APIStatus, Category: category})
	case len(s.unread) == 0:
		s.End(protocol.StatusCompleted, s.checkpoint)
	}
}
