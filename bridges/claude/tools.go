package main

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// toolInput has the arguments of Claude Code's own tools.
type toolInput struct {
	Command      string `json:"command"`
	Description  string `json:"description"`
	FilePath     string `json:"file_path"`
	NotebookPath string `json:"notebook_path"`
	Content      string `json:"content"`
	OldString    string `json:"old_string"`
	NewString    string `json:"new_string"`
	NewSource    string `json:"new_source"`
	Pattern      string `json:"pattern"`
	Path         string `json:"path"`
	URL          string `json:"url"`
	Prompt       string `json:"prompt"`
	Query        string `json:"query"`
	Plan         string `json:"plan"`
	PlanFilePath string `json:"planFilePath"`
	Todos        []struct {
		Content string `json:"content"`
		Status  string `json:"status"`
	} `json:"todos"`
	Questions []agent.Question `json:"questions"`
}

func (s *session) openTool(id, parent, name string, input jsontext.Value) {
	if !strings.HasPrefix(name, "mcp__"+agent.ToolServer+"__") { // A dynamic tool has an item of its own.
		s.Open(id, parent, s.item(id, name, input))
	}
}

func (s *session) item(id, name string, raw jsontext.Value) protocol.Item {
	in := agent.Decode[toolInput](raw)
	// An edit is judged by its path, so this must be the one that Claude Code makes of it.
	blank := func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }
	in.FilePath, in.NotebookPath = strings.TrimFunc(in.FilePath, blank), strings.TrimFunc(in.NotebookPath, blank)
	switch name {
	case "Bash", "PowerShell", "Monitor":
		if in.Command != "" {
			return s.Command(in.Command)
		}
	case "Read":
		return protocol.Item{Type: protocol.ItemFileRead, Path: s.Path(in.FilePath)}
	case "Write":
		return agent.Changes(s.Write(in.FilePath, in.Content))
	case "Edit":
		return agent.Changes(s.Edit(in.FilePath, in.OldString, in.NewString))
	case "NotebookEdit":
		return agent.Changes(s.Edit(in.NotebookPath, "", in.NewSource))
	case "Grep":
		return protocol.Item{Type: protocol.ItemSearch, Mode: "content", Query: in.Pattern, Path: s.Path(in.Path)}
	case "Glob":
		return protocol.Item{Type: protocol.ItemSearch, Mode: "path", Query: in.Pattern, Path: s.Path(in.Path)}
	case "WebFetch":
		return protocol.Item{Type: protocol.ItemWebFetch, URL: in.URL, Prompt: in.Prompt}
	case "WebSearch":
		return protocol.Item{Type: protocol.ItemWebSearch, Queries: []string{in.Query}}
	case "Agent", "Task":
		return protocol.Item{Type: protocol.ItemDelegation, ChildRef: id, Label: in.Description}
	case "TodoWrite":
		var steps []protocol.PlanStep
		for _, todo := range in.Todos {
			steps = append(steps, protocol.PlanStep{Step: todo.Content, Status: todo.Status})
		}
		return agent.Steps(steps)
	}
	item := protocol.Item{Type: protocol.ItemTool, Tool: name, Args: raw}
	if parts := strings.SplitN(name, "__", 3); len(parts) == 3 && parts[0] == "mcp" {
		item.Server, item.Tool = parts[1], parts[2]
	}
	return item
}

func (s *session) closeTool(m message, result block) {
	item, open := s.Item(result.ToolUseID)
	if !open {
		return
	}
	output := agent.Decode[string](result.Content)
	for _, part := range agent.Decode[[]block](result.Content) {
		output += part.Text
	}
	s.Close(result.ToolUseID, item, result.IsError, output)

	// Work that goes on in the background keeps the session from being released.
	task := m.ToolResult.BackgroundTaskID
	if m.ToolResult.Status == "async_launched" {
		task = m.ToolResult.AgentID
	}
	if task != "" {
		s.Open(task, "", protocol.Item{
			Type: protocol.ItemBackgroundTask, FamilyID: task, TaskType: item.Type, Description: cmp.Or(item.Command, item.Label),
			Status: protocol.StatusPending, TaskStatus: "running",
		})
	}
}

func (s *session) backgroundEnded(m message) {
	if task, open := s.Item(m.TaskID); open {
		task.TaskStatus, task.Summary = cmp.Or(m.Status, "completed"), m.Summary
		task.Status = cmp.Or(map[string]string{"failed": protocol.StatusFailed, "stopped": protocol.StatusInterrupted}[m.Status], protocol.StatusCompleted)
		s.Close(m.TaskID, task, m.Status == "failed", "")
	}
}
