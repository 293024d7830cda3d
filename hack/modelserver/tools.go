package modelserver

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// call is a call of one of the agent's tools.
type call struct {
	id, name  string
	arguments object
	// code is JavaScript for Codex's exec, through which most of its models reach their tools.
	code string
}

var arity = map[string]int{"run": 1, "read": 1, "write": 2, "edit": 3, "tool": 2}

func callFor(verb, argument string, tools []string) (*call, error) {
	var args [3]string
	if n := copy(args[:], strings.SplitN(argument, "|", arity[verb])); n != arity[verb] {
		return nil, fmt.Errorf("it takes %d arguments, with | between them", arity[verb])
	}
	c := ownTools(tools, args[0], args[1], args[2])[verb]
	c.id = "call_" + rand.Text()
	if verb != "tool" {
		return &c, nil
	}
	i := slices.IndexFunc(tools, func(name string) bool { return strings.HasSuffix(name, args[0]) })
	if i < 0 && slices.Contains(tools, "functions/exec") {
		return &call{id: c.id, name: "exec", code: fmt.Sprintf("text(await tools[ALL_TOOLS.find(t => t.name.endsWith(%q)).name](%s))", args[0], args[1])}, nil
	} else if i < 0 {
		return nil, fmt.Errorf("the agent offers only %s", strings.Join(tools, ", "))
	}
	c.name = tools[i]
	return &c, json.Unmarshal([]byte(args[1]), &c.arguments)
}

// ownTools tells the agent by the tools that it offers, and gives its call for each verb.
func ownTools(tools []string, first, second, third string) map[string]call {
	to := func(name string, arguments object) call { return call{name: name, arguments: arguments} }
	switch {
	case slices.Contains(tools, "Read"): // Claude Code
		return map[string]call{
			"run":   to("Bash", object{"command": first, "description": "Run a command"}),
			"read":  to("Read", object{"file_path": first}),
			"write": to("Write", object{"file_path": first, "content": second + "\n"}),
			"edit":  to("Edit", object{"file_path": first, "old_string": second, "new_string": third}),
		}
	case slices.Contains(tools, "read_file"): // Gemini CLI
		return map[string]call{
			"run":   to("run_shell_command", object{"command": first}),
			"read":  to("read_file", object{"file_path": first}),
			"write": to("write_file", object{"file_path": first, "content": second + "\n"}),
			"edit":  to("replace", object{"file_path": first, "instruction": "Replace it.", "old_string": second, "new_string": third}),
		}
	case slices.Contains(tools, "todowrite") || slices.Contains(tools, "glob"): // OpenCode
		return map[string]call{
			"run":   to("bash", object{"command": first, "description": "Run a command"}),
			"read":  to("read", object{"filePath": first}),
			"write": to("write", object{"filePath": first, "content": second + "\n"}),
			"edit":  to("edit", object{"filePath": first, "oldString": second, "newString": third}),
		}
	case slices.Contains(tools, "read"): // Pi
		return map[string]call{
			"run":   to("bash", object{"command": first}),
			"read":  to("read", object{"path": first}),
			"write": to("write", object{"path": first, "content": second + "\n"}),
			"edit":  to("edit", object{"path": first, "edits": []object{{"oldText": second, "newText": third}}}),
		}
	}
	shell := func(command string) call { return to("exec_command", object{"cmd": command, "login": false}) }
	patch := func(body string) call {
		return shell("apply_patch <<'EOF'\n*** Begin Patch\n" + body + "\n*** End Patch\nEOF")
	}
	return map[string]call{ // Codex
		"run":   shell(first),
		"read":  shell("cat " + first),
		"write": patch("*** Add File: " + first + "\n+" + second),
		"edit":  patch("*** Update File: " + first + "\n@@\n-" + second + "\n+" + third),
	}
}
