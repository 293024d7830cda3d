package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// notification has the fields of all that the bridge reads.
type notification struct {
	ThreadID string         `json:"threadId"`
	ItemID   string         `json:"itemId"`
	TurnID   string         `json:"turnId"`
	Delta    string         `json:"delta"`
	Item     jsontext.Value `json:"item"`
	Turn     struct {
		ID     string    `json:"id"`
		Status string    `json:"status"`
		Error  turnError `json:"error"`
	} `json:"turn"`
	Error     turnError `json:"error"`
	WillRetry bool      `json:"willRetry"`
	Usage     struct {
		Total  protocol.Tokens `json:"total"`
		Last   protocol.Tokens `json:"last"`
		Window float64         `json:"modelContextWindow"`
	} `json:"tokenUsage"`
	Plan        []protocol.PlanStep `json:"plan"`
	Explanation string              `json:"explanation"`
	Diff        string              `json:"diff"`
	Goal        jsontext.Value      `json:"goal"`
	Message     string              `json:"message"`
	Summary     string              `json:"summary"`
	Details     string              `json:"details"`
	FromModel   string              `json:"fromModel"`
	ToModel     string              `json:"toModel"`
	RateLimits  rateLimits          `json:"rateLimits"`
}

// quiet notifications are known, and add nothing to a timeline.
var quiet = []string{
	"thread/started", "thread/status/changed", "thread/readState/changed", "thread/settings/updated", "thread/name/updated",
	"thread/compacted", "thread/closed", "thread/archived", "thread/unarchived", "thread/queue/changed", "serverRequest/resolved", "skills/changed", "account/updated",
	"remoteControl/status/changed", "mcpServer/startupStatus/updated", "item/commandExecution/terminalInteraction",
	"item/fileChange/outputDelta", "item/fileChange/patchUpdated", "item/mcpToolCall/progress", "turn/moderationMetadata",
}

var textChannels = map[string]string{
	"item/agentMessage/delta": protocol.ChannelAgentMessage, "item/plan/delta": protocol.ChannelPlan,
	"item/reasoning/summaryTextDelta": protocol.ChannelReasoningSummary, "item/reasoning/textDelta": protocol.ChannelReasoningText,
}

func (s *session) handle(m protocol.Message) {
	if m.IsRequest() {
		s.request(m)
		return
	}
	n := agent.Decode[notification](m.Params)
	s.mu.Lock()
	own := n.ThreadID == "" || n.ThreadID == s.root || s.root == ""
	s.mu.Unlock()
	switch {
	case slices.Contains(quiet, m.Method):
	case m.Method == "item/commandExecution/outputDelta":
		s.Output(n.ItemID, n.Delta)
	case m.Method == "thread/tokenUsage/updated":
		s.used(n, own)
	case !own:
		s.fromSubAgent(m.Method, n)
	case textChannels[m.Method] != "":
		s.streamed[n.ItemID] = true
		s.Say(textChannels[m.Method], n.Delta)
	case !s.turnEvent(m.Method, n) && !s.threadEvent(m.Method, n):
		s.Unhandled(m.Method, m.Params)
	}
}

func (s *session) turnEvent(method string, n notification) bool {
	switch method {
	case "turn/started":
		s.runStarted(n.Turn.ID)
	case "turn/completed":
		s.runEnded(n)
	case "item/started", "item/completed":
		s.itemChanged(n.Item, "", method == "item/completed")
	case "item/reasoning/summaryPartAdded":
		s.EndText()
	case "turn/plan/updated":
		steps := agent.Steps(n.Plan)
		steps.Explanation = n.Explanation
		s.Show(steps)
	case "turn/diff/updated":
		s.Emit(protocol.Delta{Kind: protocol.KindTurnDiff, Diff: n.Diff})
	case "error":
		if n.WillRetry { // A final one comes again with the turn's end.
			s.EndText()
			s.Retrying(n.Error.failure())
		}
	default:
		return false
	}
	return true
}

func (s *session) threadEvent(method string, n notification) bool {
	goalKind := cmp.Or(kit.ReadEnv().PluginID, "provider-codex") + "/goal"
	switch method {
	case "thread/goal/updated":
		s.pursuing = agent.Decode[agent.Object](n.Goal)["status"] == "active"
		s.SetState(goalKind, n.Goal)
	case "thread/goal/cleared":
		s.pursuing = false
		s.SetState(goalKind, nil)
	case "account/rateLimits/updated":
		if limits := n.RateLimits.translate(); limits != nil {
			s.Emit(protocol.Delta{Kind: protocol.KindRateLimits, RateLimits: limits})
		}
	case "model/rerouted":
		s.Emit(protocol.Delta{Kind: protocol.KindModelFallback, OriginalModel: n.FromModel, FallbackModel: n.ToModel, Reason: "provider"})
	case "warning", "guardianWarning", "configWarning", "deprecationNotice":
		// Codex misses its sandbox, which the bridge does not use.
		if text := cmp.Or(n.Message, n.Summary); !strings.Contains(text, "bubblewrap") {
			s.Emit(kit.Warning(text, n.Details))
		}
	default:
		return false
	}
	return true
}

// used counts each model call once. Codex repeats its figures, and on a resume it gives the old ones.
func (s *session) used(n notification, own bool) {
	if s.totals[n.ThreadID] == n.Usage.Total.TotalTokens {
		return
	}
	s.totals[n.ThreadID] = n.Usage.Total.TotalTokens
	if n.TurnID == s.currentTurn() || !own {
		s.Used(n.Usage.Last, n.Usage.Window)
	}
	if own {
		s.ContextWindow(n.Usage.Last.TotalTokens, n.Usage.Window)
	}
}
