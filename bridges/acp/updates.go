package main

import (
	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// update has the fields of every session/update but a tool call's.
type update struct {
	Kind      string `json:"sessionUpdate"`
	MessageID string `json:"messageId"`
	Content   block  `json:"content"`
	Entries   []todo `json:"entries"`

	Used float64       `json:"used"`
	Size float64       `json:"size"`
	Cost protocol.Cost `json:"cost"`

	Title    string                  `json:"title"`
	Mode     string                  `json:"currentModeId"`
	Options  []configOption          `json:"configOptions"`
	Commands []protocol.SlashCommand `json:"availableCommands"`
}

type block struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type todo struct {
	Content string `json:"content"`
	Status  string `json:"status"`
}

func steps(todos []todo) protocol.Item {
	var list []protocol.PlanStep
	for _, entry := range todos {
		list = append(list, protocol.PlanStep{Step: entry.Content, Status: entry.Status})
	}
	return agent.Steps(list)
}

func (s *session) update(raw jsontext.Value) {
	u := agent.Decode[update](raw)
	s.mu.Lock()
	// What comes outside a prompt is history being replayed, which the timeline already has.
	prompting := s.prompts > 0
	compacting := s.compacting
	stateOnly := s.noteState(u)
	s.mu.Unlock()
	if stateOnly || !prompting {
		return
	}
	switch u.Kind {
	case "user_message_chunk":
	case "agent_message_chunk", "agent_thought_chunk":
		if u.Content.Type != "text" {
			s.Unhandled(u.Kind, raw)
		} else if !compacting {
			s.say(u)
		}
	case "tool_call":
		s.readMeter() // So that a budget can stop a long turn.
		fallthrough
	case "tool_call_update":
		s.toolCallChanged(raw)
	case "plan":
		s.Show(steps(u.Entries))
	case "usage_update":
		s.SetLifetimeCost(u.Cost)
		s.ContextWindow(u.Used, u.Size)
	case "session_info_update":
		if u.Title != "" {
			s.Emit(protocol.Delta{Kind: protocol.KindThreadName, Name: u.Title, Source: "agent"})
		}
	default:
		s.Unhandled(u.Kind, raw)
	}
}

func (s *session) noteState(u update) bool {
	switch u.Kind {
	case "available_commands_update":
		s.commands = u.Commands
	case "current_mode_update":
		s.settings.Modes.Current = u.Mode
	case "config_option_update":
		s.settings.Options = u.Options
	default:
		return false
	}
	return true
}

func (s *session) say(u update) {
	if u.MessageID != s.messageID {
		s.messageID = u.MessageID
		s.EndText()
	}
	if u.Kind == "agent_thought_chunk" {
		s.Say(protocol.ChannelReasoningText, u.Content.Text)
	} else {
		s.Say(protocol.ChannelAgentMessage, u.Content.Text)
	}
}
