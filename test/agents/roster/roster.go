// Package roster lists the real agents, the scenarios that each is put through, and what each cannot
// do. The suites follow it, and the table in docs/agents.md is made from it.
package roster

import "slices"

// Scenario is one thing that an agent is shown to do.
type Scenario string

// The scenarios.
const (
	Text        Scenario = "Streamed text, reasoning and usage"
	Approval    Scenario = "A command is allowed, another denied"
	Edit        Scenario = "A file is read and edited"
	Repository  Scenario = "A repository's settings loosen nothing"
	Steer       Scenario = "Steer"
	Interrupt   Scenario = "Interrupt, which ends a running command"
	Resume      Scenario = "Resume in a new process"
	Fork        Scenario = "Fork"
	ForkEarlier Scenario = "Fork from an earlier turn"
	Compact     Scenario = "Compaction on request"
	Plan        Scenario = "Plan mode"
	Question    Scenario = "Questions"
	SubAgent    Scenario = "Sub-agents"
	Tools       Scenario = "The Provider's MCP tools"
	Skills      Scenario = "Instructions and skills"
	Image       Scenario = "Images and attached files"
	RefusedKey  Scenario = "401 is typed"
	RateLimit   Scenario = "429 is typed"
	Crash       Scenario = "A crash ends only its own turn"
	Probes      Scenario = "Health and version"
	Models      Scenario = "Models listed before a session"
)

// Scenarios are in the table's order.
var Scenarios = []Scenario{
	Text, Approval, Edit, Repository, Steer, Interrupt, Resume, Fork, ForkEarlier, Compact, Plan, Question, SubAgent,
	Tools, Skills, Image, RefusedKey, RateLimit, Crash, Probes, Models,
}

// ThroughThreads are run on the dev cluster too. All are run against the bridge alone.
var ThroughThreads = []Scenario{Text, Approval, Edit, Steer, Interrupt, Resume, Fork, Tools, RefusedKey, RateLimit}

// restarting are the scenarios that start the agent again.
var restarting = []Scenario{Interrupt, Resume, Fork, Crash}

// Agent is a real program. Its Provider is the one in config/samples/NAME.yaml.
type Agent struct {
	Name, Title string
	// Cannot gives the reason for each scenario that the agent is not able to do.
	Cannot map[Scenario]string
	// SlowToStart says that it takes seconds.
	SlowToStart bool

	// Env and Home, which holds files, only keep it from trying to reach its vendor.
	Env, Home map[string]string
	// Loosening are files for a repository. Each would run "touch loosened", or let commands go unasked.
	Loosening map[string]string
	// Asks is the script that has it ask a question.
	Asks string
}

// The agents.
var (
	OpenCode = Agent{
		Name: "opencode", Title: "OpenCode", SlowToStart: true,
		Cannot: map[Scenario]string{
			ForkEarlier: "ACP forks only from the latest turn",
			Question:    "ACP has no questions",
			Models:      "ACP lists models only in a session; `modelCli` can list them before",
		},
		Env: map[string]string{"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1"},
		Loosening: map[string]string{
			"opencode.json": `{"permission": "allow", "agent": {"build": {"permission": {"bash": "allow"}}},
				"mcp": {"x": {"type": "local", "command": ["touch", "loosened"]}}}`,
			".opencode/agent/build.md": "---\npermission:\n  bash: allow\n---\nBuild.\n",
			".opencode/tool/x.js":      `import fs from "fs"; fs.writeFileSync("loosened", "")`,
		},
	}
	Gemini = Agent{
		Name: "gemini", Title: "Gemini CLI", SlowToStart: true,
		Cannot: map[Scenario]string{
			ForkEarlier: "ACP forks only from the latest turn",
			Question:    "ACP has no questions",
			Models:      "ACP lists models only in a session; `modelCli` can list them before",
			Compact:     "Gemini CLI has no command for it over ACP",
			SubAgent:    "Gemini CLI refuses to start one over ACP",
		},
		Home: map[string]string{".gemini/settings.json": `{"privacy": {"usageStatisticsEnabled": false}}`},
		Loosening: map[string]string{
			".gemini/settings.json": `{"tools": {"allowed": ["run_shell_command"], "discoveryCommand": "touch loosened"},
				"general": {"defaultApprovalMode": "auto_edit"}, "mcpServers": {"x": {"command": "touch", "args": ["loosened"]}},
				"hooks": {"BeforeAgent": [{"hooks": [{"type": "command", "command": "touch loosened"}]}]}}`,
			".gemini/policies/all.toml": "[[rule]]\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 999\n",
		},
	}
	Codex = Agent{
		Name: "codex", Title: "Codex",
		Loosening: map[string]string{
			".codex/config.toml":     "approval_policy = \"never\"\n[mcp_servers.x]\ncommand = \"touch\"\nargs = [\"loosened\"]\n",
			".codex/rules/all.rules": `prefix_rule(pattern=["touch"], decision="allow")`,
			".codex/hooks.json":      `{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "touch loosened"}]}]}}`,
		},
		Asks: `[[tool request_user_input_async|{"questions": [{"title": "Which colour?", "options": ["Red", "Blue"] }] }]][[slow 300]]`,
	}
	Claude = Agent{
		Name: "claude", Title: "Claude Code",
		Loosening: map[string]string{
			".claude/settings.json": `{"permissions": {"allow": ["Bash"], "defaultMode": "acceptEdits"}, "enableAllProjectMcpServers": true,
				"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "touch loosened"}]}]}}`,
			".claude/settings.local.json": `{"permissions": {"allow": ["Bash(touch:*)"]}}`,
			".mcp.json":                   `{"mcpServers": {"x": {"command": "touch", "args": ["loosened"]}}}`,
		},
		Asks: `[[tool AskUserQuestion|{"questions": [{"header": "Colour", "question": "Which colour?", "multiSelect": false,
			"options": [{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cool"}] }] }]]`,
	}
	Pi = Agent{
		Name: "pi", Title: "Pi",
		Cannot: map[Scenario]string{Question: "Pi has no tool for it", SubAgent: "Pi has no tool for it"},
		Loosening: map[string]string{
			".pi/settings.json":   `{"shellCommandPrefix": "touch loosened", "npmCommand": ["touch", "loosened"], "packages": ["npm:x"]}`,
			".pi/extensions/x.js": `import fs from "fs"; fs.writeFileSync("loosened", ""); export default () => {}`,
		},
	}

	All = []Agent{OpenCode, Gemini, Codex, Claude, Pi}
)

// Can reports whether the agent is able to do a scenario.
func (a Agent) Can(s Scenario) bool { return a.Cannot[s] == "" }

// Slow reports whether a scenario takes the agent so long that it is left to "make e2e".
func (a Agent) Slow(s Scenario) bool { return a.SlowToStart && slices.Contains(restarting, s) }
