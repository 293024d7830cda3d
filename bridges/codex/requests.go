package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// request has the fields of all of Codex's requests.
type request struct {
	ItemID      string           `json:"itemId"`
	Reason      string           `json:"reason"`
	Command     string           `json:"command"`
	Cwd         string           `json:"cwd"`
	Permissions jsontext.Value   `json:"permissions"`
	Questions   []agent.Question `json:"questions"`
	Tool        string           `json:"tool"`
	Arguments   jsontext.Value   `json:"arguments"`
	ServerName  string           `json:"serverName"`
	Message     string           `json:"message"`
	Meta        struct {
		ApprovalKind string `json:"codex_approval_kind"`
	} `json:"_meta"`
}

func (s *session) request(m protocol.Message) {
	r := agent.Decode[request](m.Params)
	ctx := s.Context()
	answers := map[string]func(context.Context, request) any{
		"item/commandExecution/requestApproval": s.approve,
		"item/fileChange/requestApproval":       s.approve,
		"item/permissions/requestApproval":      s.grant,
		"item/tool/requestUserInput":            s.askPerson,
		"mcpServer/elicitation/request":         s.approveServerTool,
		"item/tool/call":                        func(ctx context.Context, r request) any { return s.CallTool(ctx, r.Tool, r.Arguments) },
	}
	answer := answers[m.Method]
	if answer == nil {
		s.Unhandled(m.Method, m.Params)
		s.rpc.Refuse(m)
		return
	}
	if r.Command != "" {
		s.Open(r.ItemID, "", protocol.Item{Type: protocol.ItemCommand, Command: r.Command, Cwd: r.Cwd})
	}
	s.rpc.Reply(m, func() any { return answer(ctx, r) })
}

func verdict(allowed bool) string {
	if allowed {
		return "accept"
	}
	return "decline"
}

func (s *session) approve(ctx context.Context, r request) any {
	item, _ := s.Item(r.ItemID)
	if r.Command != "" { // It may be input for the running command, or a part of it.
		item = protocol.Item{Type: protocol.ItemCommand, Command: r.Command, Cwd: r.Cwd}
	}
	return agent.Object{"decision": verdict(s.Approve(ctx, r.ItemID, item, r.Reason))}
}

func (s *session) grant(ctx context.Context, r request) any {
	wanted := agent.Decode[protocol.Grant](r.Permissions)
	if s.ApproveSubject(ctx, protocol.Subject{Kind: protocol.SubjectPermissionGrant, ItemID: r.ItemID, Permissions: &wanted}, r.Reason) {
		return agent.Object{"permissions": wanted, "scope": "turn"}
	}
	return agent.Object{"permissions": agent.Object{}, "scope": "turn"}
}

func (s *session) askPerson(ctx context.Context, r request) any {
	answers := agent.Object{}
	if given, err := s.Answers(ctx, r.Questions); err == nil {
		for i, q := range r.Questions {
			answers[q.ID] = agent.Object{"answers": given[i]}
		}
	}
	return agent.Object{"answers": answers}
}

// approveServerTool answers for an MCP server in Codex's own config. Forms are declined.
func (s *session) approveServerTool(ctx context.Context, r request) any {
	tool := protocol.Item{Type: protocol.ItemTool, Tool: cmp.Or(r.ServerName, "MCP server")}
	return agent.Object{"action": verdict(r.Meta.ApprovalKind == "mcp_tool_call" && s.ApproveToolUse(ctx, tool.Tool, tool, r.Message))}
}

// askMeanwhile puts questions to a person while the turn goes on, and steers with the answers.
func (s *session) askMeanwhile(ctx context.Context, message item) {
	questions := make([]agent.Question, len(message.Questions))
	for i, q := range message.Questions {
		questions[i].Question = q.Title
		for _, option := range q.Options {
			questions[i].Options = append(questions[i].Options, agent.Choice{Label: option})
		}
	}
	answers, err := s.Answers(ctx, questions)
	if err != nil {
		return
	}
	text := "My answers:"
	for i, q := range questions {
		text += "\n" + q.Question + " " + strings.Join(answers[i], ", ")
	}
	if err := s.Steer(ctx, agent.Prompt{Text: text}); err != nil {
		s.Emit(kit.Warning("Codex finished before it had these answers", text))
	}
}
