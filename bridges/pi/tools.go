package main

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// toolCall is what extension.mjs asks about.
type toolCall struct {
	ID    string         `json:"toolCallId"`
	Name  string         `json:"toolName"`
	Input jsontext.Value `json:"input"`
}

// body is what a message, a tool's result and a compaction's have in common.
type body struct {
	Content []struct {
		Text string `json:"text"`
	} `json:"content"`
	Usage usage `json:"usage"`
}

func (r body) text() (text string) {
	for _, part := range r.Content {
		text += part.Text
	}
	return text
}

// dialog answers the extension's requests, and cancels those of any other.
func (s *session) dialog(e event, line []byte) {
	respond := func(field string, value any) {
		_ = s.child.Send(agent.Object{"type": "extension_ui_response", "id": e.ID, field: value}) // A dead child needs no answer.
	}
	call := agent.Decode[toolCall]([]byte(e.Placeholder))
	ctx := s.Context()
	switch {
	case e.Title == "bobbin/call":
		go func() {
			respond("value", string(agent.Encode(agent.ToolContent(s.CallTool(ctx, call.Name, call.Input)))))
		}()
	case e.Title != "bobbin/approve":
		s.Unhandled(e.Type, bytes.Clone(line))
		go respond("cancelled", true)
	case s.cutShort():
		go respond("value", "The reply reached the output limit, so this call may be incomplete, and was not run.")
	case slices.ContainsFunc(s.DynamicTools, func(tool protocol.Tool) bool { return tool.Name == call.Name }):
		go respond("value", "allowed") // The call itself asks.
	default:
		item := s.item(call)
		s.Open(call.ID, "", item)
		reads := item.Type == protocol.ItemFileRead || item.Type == protocol.ItemSearch
		go func() {
			if reads && agent.Within(s.Cwd, item.Path) || s.Approve(ctx, call.ID, item, "") {
				respond("value", "allowed")
			} else {
				respond("value", agent.Denial)
			}
		}()
	}
}

// cutShort reports whether the latest message stopped at the output limit. Older versions of Pi would
// run its calls with as much of their arguments as had come.
func (s *session) cutShort() bool {
	last := s.last.Load()
	return last != nil && last.StopReason == "length"
}

var oddSpaces = regexp.MustCompile(`[\x{a0}\x{2000}-\x{200a}\x{202f}\x{205f}\x{3000}]`)

// opened gives the path that Pi makes of a tool's, since an edit is judged by it.
func (s *session) opened(path string) string {
	path = oddSpaces.ReplaceAllString(strings.TrimPrefix(path, "@"), " ")
	// Pi does not clean this form, so a ".." after a link leads where the kernel takes it.
	if strings.HasPrefix(path, "~/") {
		return s.Env["HOME"] + path[1:]
	}
	return cmp.Or(s.Path(path), s.Cwd)
}

func (s *session) item(call toolCall) protocol.Item {
	in := agent.Decode[struct {
		Command string `json:"command"`
		Path    string `json:"path"`
		Content string `json:"content"`
		Pattern string `json:"pattern"`
		Edits   []struct {
			Old string `json:"oldText"`
			New string `json:"newText"`
		} `json:"edits"`
	}](call.Input)
	path := s.opened(in.Path)
	switch call.Name {
	case "bash":
		return s.Command(in.Command)
	case "read":
		return protocol.Item{Type: protocol.ItemFileRead, Path: path}
	case "write":
		return agent.Changes(s.Write(path, in.Content))
	case "edit":
		var changes []protocol.FileChange
		for _, edit := range in.Edits {
			changes = append(changes, s.Edit(path, edit.Old, edit.New))
		}
		return agent.Changes(changes...)
	case "grep", "find", "ls":
		mode := map[string]string{"grep": "content", "find": "path", "ls": "list"}[call.Name]
		return protocol.Item{Type: protocol.ItemSearch, Mode: mode, Query: in.Pattern, Path: path}
	}
	return protocol.Item{Type: protocol.ItemTool, Tool: call.Name, Args: call.Input}
}
