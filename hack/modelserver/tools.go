package modelserver

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// call is a call of one of the agent's tools.
type call struct {
	id, name  string
	arguments object
	// freeform is the input of a tool that takes text in place of arguments.
	freeform string
}

var arity = map[string]int{"run": 1, "serve": 1, "read": 1, "write": 2, "edit": 3, "editall": 3, "delegate": 1, "tool": 2}

// codeMode is Codex's tool that runs JavaScript, through which most of its models reach the others.
const codeMode = "functions/exec"

func callFor(verb, argument string, tools []string) (call, error) {
	var args [3]string
	if n := copy(args[:], strings.SplitN(argument, "|", arity[verb])); n != arity[verb] {
		return call{}, fmt.Errorf("it takes %d arguments, with | between them", arity[verb])
	}
	c, able := ownTools(tools, args[0], args[1], args[2])[verb]
	if verb == "tool" {
		c = call{name: args[0]}
		if err := json.Unmarshal([]byte(args[1]), &c.arguments); err != nil {
			return call{}, err
		}
	} else if !able {
		return call{}, fmt.Errorf("the agent has no tool to %s with", verb)
	}
	c.id = "call_" + rand.Text()
	return asOffered(c, tools)
}

// asOffered gives a call the tool's full name, or the script that reaches the tool.
func asOffered(c call, tools []string) (call, error) {
	if slices.Contains(tools, c.name) {
		return c, nil
	}
	if i := slices.IndexFunc(tools, func(name string) bool { return strings.HasSuffix(name, c.name) }); i >= 0 {
		c.name = tools[i]
		return c, nil
	}
	if !slices.Contains(tools, codeMode) {
		return call{}, fmt.Errorf("the agent offers only %s", strings.Join(tools, ", "))
	}
	input := encode(c.arguments)
	if c.freeform != "" {
		input = encode(c.freeform)
	}
	return call{id: c.id, name: codeMode, freeform: fmt.Sprintf("text(await tools[ALL_TOOLS.find(t => t.name.endsWith(%q)).name](%s))", c.name, input)}, nil
}

// ownTools tells the agent by the tools that it offers, and gives its call for each verb. Each has the
// arguments that the tool requires or that the verb is about, and no others.
func ownTools(tools []string, first, second, third string) map[string]call {
	to := func(name string, arguments object) call { return call{name: name, arguments: arguments} }
	detached := "(" + first + ") >/dev/null 2>&1 &"
	switch {
	case slices.Contains(tools, "Read"): // Claude Code
		return map[string]call{
			"run":      to("Bash", object{"command": first}),
			"serve":    to("Bash", object{"command": first, "run_in_background": true}),
			"read":     to("Read", object{"file_path": first}),
			"write":    to("Write", object{"file_path": first, "content": second + "\n"}),
			"edit":     to("Edit", object{"file_path": first, "old_string": second, "new_string": third}),
			"editall":  to("Edit", object{"file_path": first, "old_string": second, "new_string": third, "replace_all": true}),
			"delegate": to("Agent", object{"description": "Help out", "subagent_type": "general-purpose", "prompt": first}),
		}
	case slices.Contains(tools, "read_file"): // Gemini CLI
		return map[string]call{
			"run":      to("run_shell_command", object{"command": first}),
			"serve":    to("run_shell_command", object{"command": first, "is_background": true}),
			"read":     to("read_file", object{"file_path": first}),
			"write":    to("write_file", object{"file_path": first, "content": second + "\n"}),
			"edit":     to("replace", object{"file_path": first, "instruction": "Replace it.", "old_string": second, "new_string": third}),
			"editall":  to("replace", object{"file_path": first, "instruction": "Replace it.", "old_string": second, "new_string": third, "allow_multiple": true}),
			"delegate": to("invoke_agent", object{"agent_name": "generalist", "prompt": first}),
		}
	case slices.Contains(tools, "todowrite") || slices.Contains(tools, "glob"): // OpenCode
		return map[string]call{
			"run":      to("bash", object{"command": first}),
			"serve":    to("bash", object{"command": detached}),
			"read":     to("read", object{"filePath": first}),
			"write":    to("write", object{"filePath": first, "content": second + "\n"}),
			"edit":     to("edit", object{"filePath": first, "oldString": second, "newString": third}),
			"editall":  to("edit", object{"filePath": first, "oldString": second, "newString": third, "replaceAll": true}),
			"delegate": to("task", object{"description": "Help out", "subagent_type": "explore", "prompt": first}),
		}
	case slices.Contains(tools, "read"): // Pi
		return map[string]call{
			"run":   to("bash", object{"command": first}),
			"serve": to("bash", object{"command": detached}),
			"read":  to("read", object{"path": first}),
			"write": to("write", object{"path": first, "content": second + "\n"}),
			"edit":  to("edit", object{"path": first, "edits": []object{{"oldText": second, "newText": third}}}),
		}
	}
	patch := func(body string) call {
		return call{name: "apply_patch", freeform: "*** Begin Patch\n" + body + "\n*** End Patch"}
	}
	return map[string]call{ // Codex
		"run":      to("exec_command", object{"cmd": first}),
		"serve":    to("exec_command", object{"cmd": first, "yield_time_ms": 250}),
		"read":     to("exec_command", object{"cmd": "cat " + first}),
		"write":    patch("*** Add File: " + first + "\n+" + second),
		"edit":     patch("*** Update File: " + first + "\n@@\n-" + second + "\n+" + third),
		"delegate": to("spawn_agent", object{"task_name": "help", "message": first}),
	}
}

// runningCell is what Codex says of a script that has not ended yet, as when its approval takes long.
var runningCell = regexp.MustCompile(`^Script running with cell ID (\S+)`)

// waitsFor gives the calls with which a model waits for such scripts.
func waitsFor(results, tools []string) (calls []call) {
	for _, result := range results {
		if cell := runningCell.FindStringSubmatch(result); cell != nil && slices.Contains(tools, codeMode) {
			calls = append(calls, call{id: "call_" + rand.Text(), name: "functions/wait", arguments: object{"cell_id": cell[1]}})
		}
	}
	return calls
}
