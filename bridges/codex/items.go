package main

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// item has the fields of every kind of Codex's ThreadItem.
type item struct {
	Type    string `json:"type"`
	ID      string `json:"id"`
	Status  string `json:"status"`
	Text    string `json:"text"`
	Content []struct {
		Text string `json:"text"`
	} `json:"content"`
	// Questions do not stop the agent, which takes their answers as a message.
	Questions []struct {
		Title   string   `json:"title"`
		Options []string `json:"options"`
	} `json:"questions"`

	Command    string   `json:"command"`
	Cwd        string   `json:"cwd"`
	Output     string   `json:"aggregatedOutput"`
	ExitCode   *float64 `json:"exitCode"`
	DurationMs *float64 `json:"durationMs"`
	Changes    []change `json:"changes"`

	Server    string         `json:"server"`
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments"`
	Result    jsontext.Value `json:"result"`
	Error     turnError      `json:"error"`
	Query     string         `json:"query"`
	Path      string         `json:"path"`

	Kind          string   `json:"kind"`
	AgentThreadID string   `json:"agentThreadId"`
	AgentPath     string   `json:"agentPath"`
	Receivers     []string `json:"receiverThreadIds"`
	Prompt        string   `json:"prompt"`
}

type change struct {
	Path string `json:"path"`
	Diff string `json:"diff"`
	Kind struct {
		Type     string `json:"type"`
		MovePath string `json:"move_path"`
	} `json:"kind"`
}

func (s *session) itemChanged(raw jsontext.Value, parent string, completed bool) {
	it := agent.Decode[item](raw)
	if shape, isWork := s.shape(it); isWork {
		s.workChanged(it, shape, parent, completed)
		return
	}
	switch it.Type {
	case "userMessage":
		if parent == "" && completed && len(it.Content) > 0 {
			s.SteerRead(it.Content[0].Text)
		}
	case "hookPrompt", "functionCallOutput", "dynamicToolCall", "sleep":
	case "agentMessage", "plan", "reasoning":
		if parent != "" {
			return
		}
		if completed && !s.streamed[it.ID] {
			s.Say(it.Type, it.Text) // The types that have text are named as their channels are.
		}
		s.EndText()
		if completed && len(it.Questions) > 0 {
			go s.askMeanwhile(s.Context(), it)
		}
	case "contextCompaction":
		if parent == "" && completed {
			s.Compacted()
		} else if parent == "" {
			s.Compacting()
		}
	case "subAgentActivity", "collabAgentToolCall":
		for _, id := range append(it.Receivers, it.AgentThreadID) {
			s.delegate(id, cmp.Or(kit.Headline(it.Prompt), it.AgentPath))
		}
	default:
		if completed {
			s.Unhandled("item/"+it.Type, raw)
		}
	}
}

func (s *session) workChanged(it item, shape protocol.Item, parent string, completed bool) {
	failed := it.Status == "failed" || it.Status == "declined"
	if s.commandEndedLate(it, failed) {
		return
	}
	if opened, open := s.Item(it.ID); open && opened.Type == protocol.ItemFileChange {
		shape = opened // The files that it overwrote are gone by now.
	}
	s.Open(it.ID, parent, shape)
	switch {
	case completed:
		delete(s.commands, it.ID)
		s.Close(it.ID, shape, failed, it.Output)
	case shape.Type == protocol.ItemCommand && parent == "":
		s.commands[it.ID] = false
	}
}

func (s *session) shape(it item) (protocol.Item, bool) {
	switch it.Type {
	case "commandExecution":
		return protocol.Item{Type: protocol.ItemCommand, Command: it.Command, Cwd: it.Cwd, ExitCode: it.ExitCode, DurationMs: it.DurationMs}, true
	case "fileChange":
		var changes []protocol.FileChange
		for _, c := range it.Changes {
			next := protocol.FileChange{Path: s.Path(c.Path), Kind: c.Kind.Type, MovePath: s.Path(c.Kind.MovePath)}
			switch c.Kind.Type { // The "diff" of a whole file is its content.
			case "add":
				next = s.Write(c.Path, c.Diff) // Codex "adds" a file that exists too.
			case "delete":
				next.OldText = &c.Diff
				next.NewText = new("")
			default:
				next.Diff = &c.Diff
			}
			changes = append(changes, next)
			if lost := s.Write(next.MovePath, ""); lost.OldText != nil && next.MovePath != next.Path {
				lost.Kind = "delete" // A move replaces the file that it lands on.
				changes = append(changes, lost)
			}
		}
		return agent.Changes(changes...), true
	case "mcpToolCall":
		return protocol.Item{Type: protocol.ItemTool, Server: it.Server, Tool: it.Tool, Args: it.Arguments, Result: it.Result, Error: it.Error.Message}, true
	case "webSearch":
		return protocol.Item{Type: protocol.ItemWebSearch, Queries: []string{it.Query}}, true
	case "imageView":
		return protocol.Item{Type: protocol.ItemImageView, Path: it.Path}, true
	}
	return protocol.Item{}, false
}
