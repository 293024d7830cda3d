package main

import (
	"cmp"
	"path/filepath"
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
	ReplaceAll   bool   `json:"replace_all"`
	CellID       string `json:"cell_id"`
	EditMode     string `json:"edit_mode"`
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

// toolUse is a call that the model has made. Its item opens only when it is about to run, since an
// earlier call of the same message may change its folder or its file.
type toolUse struct {
	parent, name, cwd string
	input             jsontext.Value
}

// toolUse gives the record of a call, with its latest input.
func (s *session) toolUse(id, name string, input jsontext.Value) *toolUse {
	use := cmp.Or(s.announced[id], &toolUse{})
	use.name = name
	use.input = input
	s.announced[id] = use
	return use
}

func (s *session) openTool(id string, use toolUse) {
	if !strings.HasPrefix(use.name, "mcp__"+agent.ToolServer+"__") { // A dynamic tool has an item of its own.
		s.Open(id, use.parent, s.item(id, use))
	}
}

// folder is where a call runs. Claude Code follows links in the workspace's path, and items do not.
func (s *session) folder(use toolUse) string {
	workspace, _ := filepath.EvalSymlinks(s.Cwd)
	if rest, inside := strings.CutPrefix(use.cwd+"/", workspace+"/"); inside && workspace != "" {
		return filepath.Join(s.Cwd, rest)
	}
	return cmp.Or(use.cwd, s.Cwd)
}

// opened gives the path that Claude Code makes of a tool's, since an edit is judged by it.
func (s *session) opened(use toolUse, path string) string {
	path = strings.TrimFunc(path, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
	if path == "" || filepath.IsAbs(path) || strings.HasPrefix(path+"/", "~/") {
		return s.Path(path)
	}
	return filepath.Join(s.folder(use), path)
}

func (s *session) item(id string, use toolUse) protocol.Item {
	name := use.name
	in := agent.Decode[toolInput](use.input)
	path := s.opened(use, cmp.Or(in.FilePath, in.Path))
	switch name {
	case "Bash", "PowerShell", "Monitor":
		if in.Command != "" {
			return protocol.Item{Type: protocol.ItemCommand, Command: in.Command, Cwd: s.folder(use)}
		}
	case "Read":
		return protocol.Item{Type: protocol.ItemFileRead, Path: path}
	case "Write":
		return agent.Changes(s.Write(path, in.Content))
	case "Edit":
		return agent.Changes(s.edit(path, in))
	case "NotebookEdit":
		return agent.Changes(s.editCell(s.opened(use, in.NotebookPath), in))
	case "Grep":
		return protocol.Item{Type: protocol.ItemSearch, Mode: "content", Query: in.Pattern, Path: path}
	case "Glob":
		return protocol.Item{Type: protocol.ItemSearch, Mode: "path", Query: in.Pattern, Path: path}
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
	item := protocol.Item{Type: protocol.ItemTool, Tool: name, Args: use.input}
	if parts := strings.SplitN(name, "__", 3); len(parts) == 3 && parts[0] == "mcp" {
		item.Server = parts[1]
		item.Tool = parts[2]
	}
	return item
}

func (s *session) closeTool(result block) {
	id := result.ToolUseID
	if use := s.announced[id]; use != nil {
		s.openTool(id, *use) // One with bad input never came to run.
		delete(s.announced, id)
	}
	output := agent.Decode[string](result.Content)
	for _, part := range agent.Decode[[]block](result.Content) {
		output += part.Text
	}
	item, _ := s.Item(id)
	s.Close(id, item, result.IsError, output)
}
