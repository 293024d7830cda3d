package main

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

type toolRequest struct {
	Subtype   string         `json:"subtype"`
	Tool      string         `json:"tool_name"`
	Input     jsontext.Value `json:"input"`
	ToolUseID string         `json:"tool_use_id"`
}

// beforeTool has Claude Code call the bridge just before each tool, and say which folder it is in then.
var beforeTool = agent.Object{"PreToolUse": []agent.Object{{"hookCallbackIds": []string{"before-tool"}}}}

type hookInput struct {
	Cwd   string         `json:"cwd"`
	ID    string         `json:"tool_use_id"`
	Tool  string         `json:"tool_name"`
	Input jsontext.Value `json:"tool_input"`
}

func (s *session) request(m message, line []byte) {
	respond := func(response agent.Object) {
		response["request_id"] = m.RequestID
		_ = s.child.Send(agent.Object{"type": "control_response", "response": response}) // A dead child needs no answer.
	}
	r := m.Request
	if r.Subtype == "hook_callback" {
		hook := agent.Decode[hookInput](r.Input)
		use := s.toolUse(hook.ID, hook.Tool, hook.Input)
		use.cwd = hook.Cwd
		s.openTool(hook.ID, *use)
		go respond(agent.Object{"subtype": "success", "response": agent.Object{}})
		return
	}
	if r.Subtype != "can_use_tool" {
		s.Unhandled("control_request/"+r.Subtype, bytes.Clone(line))
		go respond(agent.Object{"subtype": "error", "error": "the host does not support " + r.Subtype})
		return
	}
	use := *s.toolUse(r.ToolUseID, r.Tool, r.Input)
	s.openTool(r.ToolUseID, use)
	ctx, withdraw := context.WithCancel(s.Context())
	s.withdraw[m.RequestID] = withdraw
	go func() {
		defer withdraw()
		answer := agent.Object{"behavior": "deny", "message": agent.Denial}
		if input, allowed := s.decide(ctx, r, use); allowed {
			answer = agent.Object{"behavior": "allow", "updatedInput": input}
		}
		respond(agent.Object{"subtype": "success", "response": answer})
	}()
}

// decide returns the input that the tool is to run with.
func (s *session) decide(ctx context.Context, r toolRequest, use toolUse) (any, bool) {
	in := agent.Decode[toolInput](r.Input)
	switch {
	case strings.HasPrefix(r.Tool, "mcp__"+agent.ToolServer+"__"): // The call itself asks.
		return r.Input, true
	case (r.Tool == "Write" || r.Tool == "Edit") && s.isPlanFile(in.FilePath):
		return r.Input, true
	case r.Tool == "AskUserQuestion":
		given, err := s.Answers(ctx, in.Questions)
		answers := agent.Object{}
		for i, q := range in.Questions {
			answers[q.Question] = strings.Join(given[i], ", ")
		}
		return agent.Object{"questions": agent.Decode[agent.Object](r.Input)["questions"], "answers": answers}, err == nil
	case r.Tool == "ExitPlanMode":
		allowed := s.ApproveSubject(ctx, protocol.Subject{
			Kind: protocol.SubjectPlan, ItemID: r.ToolUseID, Plan: cmp.Or(in.Plan, "The agent wrote no plan."), PlanFilePath: protocol.NullString(in.PlanFilePath),
		}, "")
		if allowed {
			s.SetPlanning(false)
			s.swapMode("") // Not known until Claude Code says.
		}
		return r.Input, allowed
	}
	return r.Input, s.Approve(ctx, r.ToolUseID, s.item(r.ToolUseID, use), "")
}

// isPlanFile reports whether a path is where Claude Code drafts the plan that it then submits.
func (s *session) isPlanFile(path string) bool {
	return filepath.Ext(path) == ".md" && filepath.Dir(path) == filepath.Join(filepath.Dir(projectsDir(s.Env)), "plans")
}
