package agent

import (
	"maps"
	"os"
	"slices"
	"strings"
)

// Env is a child's environment.
type Env map[string]string

// ChildEnv is this process's environment without the bridge's own variables, then each layer.
func ChildEnv(layers ...map[string]string) Env {
	env := Env{}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); !strings.HasPrefix(name, "BOBBIN_") {
			env[name] = value
		}
	}
	for _, layer := range layers {
		maps.Copy(env, layer)
	}
	return env
}

// unattended keeps the agent's commands from waiting for a person at a terminal.
var unattended = Env{"GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": "true", "GIT_PAGER": "cat", "PAGER": "cat"}

// Default sets the variables that are not set.
func (e Env) Default(defaults Env) {
	for name, value := range defaults {
		if _, set := e[name]; !set {
			e[name] = value
		}
	}
}

func (e Env) list() []string {
	variables := []string{}
	for _, name := range slices.Sorted(maps.Keys(e)) {
		variables = append(variables, name+"="+e[name])
	}
	return variables
}

// stateVars move an agent's state away from its home.
var stateVars = []string{
	"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME",
	"CODEX_HOME", "CODEX_SQLITE_HOME", "CLAUDE_CONFIG_DIR", "PI_CODING_AGENT_DIR", "GEMINI_CLI_HOME", "OPENCODE_DB",
}

// moveHome keeps a probe from the real state, which a fork may be about to unpack.
func (e Env) moveHome(home string) {
	for _, name := range stateVars {
		delete(e, name)
	}
	e["HOME"] = home
}
