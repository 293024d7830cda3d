package session

import (
	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/policy"
	"bobbin.dev/bobbin/protocol"
)

// maxCalls bounds the tool calls that a thread has running.
const maxCalls = 64

func (t *Thread) toolCalled(request jsontext.Value, params protocol.ToolCallParams) {
	if t.state.Stop != nil || t.state.Session.Wedged {
		t.state.Session.Cut = true
		t.reply(request, protocol.TextToolResult(false, "the turn was stopped"))
		return
	}
	// A bridge need not ask before it calls a tool of the Provider's.
	if rule := t.rules().ForTool(params.Tool); rule != nil && rule.Decision == policy.Deny {
		why := "the tool " + params.Tool + " is denied by the rule " + rule.String()
		t.emit(event.TypeWarning, "", event.Warning{Category: event.WarningGeneral, Summary: why})
		t.reply(request, protocol.TextToolResult(false, why))
		return
	}
	if len(t.state.Calls) >= maxCalls {
		t.reply(request, protocol.TextToolResult(false, "the turn has too many tool calls running"))
		return
	}
	task := stream.Task{Call: &stream.ToolCall{Tool: params.Tool, Arguments: params.Arguments}}
	t.runTask(taskTool, "", task).Request = request
}

func (t *Thread) toolDone(pending *call, result stream.TaskResult) {
	if result.Error != "" {
		t.reply(pending.Request, protocol.TextToolResult(false, result.Error))
		return
	}
	t.reply(pending.Request, result.Output)
}
