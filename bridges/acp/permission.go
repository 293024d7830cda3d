package main

import (
	"cmp"
	"context"
	"reflect"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

type permissionRequest struct {
	Call    toolCall `json:"toolCall"`
	Options []struct {
		ID   string `json:"optionId"`
		Kind string `json:"kind"`
	} `json:"options"`
}

// outcome never picks "always": the agent would stop asking, whatever the mode later becomes.
func (r permissionRequest) outcome(kind string) any {
	for _, option := range r.Options {
		if option.Kind == kind {
			return agent.Object{"outcome": agent.Object{"outcome": "selected", "optionId": option.ID}}
		}
	}
	return agent.Object{"outcome": agent.Object{"outcome": "cancelled"}}
}

func (s *session) requestPermission(m protocol.Message) {
	request := agent.Decode[permissionRequest](m.Params)
	s.mu.Lock()
	ctx, prompting := s.asks, s.prompts > 0
	s.mu.Unlock()
	if !prompting {
		s.rpc.Reply(m, func() any { return request.outcome("") })
		return
	}
	approve := s.approval(request.Call)
	s.rpc.Reply(m, func() any {
		switch {
		case approve(ctx):
			return request.outcome("allow_once")
		case ctx.Err() != nil:
			return request.outcome("")
		}
		return request.outcome("reject_once")
	})
}

// approval opens the call's item, and returns what asks about it.
func (s *session) approval(asked toolCall) func(context.Context) bool {
	if known := s.calls[asked.ID]; known != nil && known.Kind != "" && cmp.Or(asked.Kind, known.Kind) != known.Kind {
		// It is about something that the call needs, such as a folder outside the workspace.
		if item, _ := s.Item(asked.ID); item.Type == protocol.ItemFileRead {
			return func(ctx context.Context) bool { return s.Approve(ctx, asked.ID, asked.Title) }
		}
		return s.asToolUse(asked.ID, protocol.Item{Type: protocol.ItemTool, Tool: cmp.Or(asked.Title, asked.Kind), Args: asked.Input})
	}
	item := s.item(s.merge(asked))
	s.Open(asked.ID, "", item)
	opened, _ := s.Item(asked.ID)
	switch {
	case opened.Type == item.Type && opened.Command == item.Command && reflect.DeepEqual(opened.Changes, item.Changes):
		return func(ctx context.Context) bool { return s.Approve(ctx, asked.ID, "") }
	case item.Type == protocol.ItemCommand:
		return func(ctx context.Context) bool { return s.ApproveCommand(ctx, asked.ID, item, "") }
	}
	// The runtime would judge it by the open item, which says something else.
	return s.asToolUse(asked.ID, item)
}

func (s *session) asToolUse(id string, item protocol.Item) func(context.Context) bool {
	return func(ctx context.Context) bool { return s.ApproveToolUse(ctx, id, item, "") }
}
