// Claude is the bridge for Claude Code, through its stream-json mode. The provider options command,
// args and env say how to start it.
package main

import (
	"cmp"
	"context"
	"os"
	"slices"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
	"bobbin.dev/bobbin/protocol/kit/agent"
	"bobbin.dev/bobbin/protocol/kit/hostentry"
)

func main() { newBridge().Main() }

func newBridge() *kit.Bridge {
	host := agent.NewHost(agent.Dialect{
		Capabilities:  protocol.Capabilities{SessionRestore: true, Fork: protocol.ForkCheckpoint, SteerMode: protocol.SteerInject},
		Program:       agent.Program{Name: "Claude Code", Command: "claude", Package: "@anthropic-ai/claude-code", MinimumVersion: "2.1.358"}.Configured,
		Open:          open,
		Models:        listModels,
		Usage:         accountUsage,
		ReportsSteers: true,
		Discard:       discard,
		FixedAtStart:  func(o protocol.Options) any { return []string{o.Model, o.ReasoningLevel} },
	})
	kit.Handle(host.Bridge, hostentry.MethodResolveRoots, resolveRoots)
	return host.Bridge
}

func discard(id string) error {
	if path, err := findTranscript(agent.ChildEnv(), id); err == nil {
		return os.Remove(path)
	}
	return nil
}

func listModels(ctx context.Context, t *agent.Thread) (protocol.Models, error) {
	hello, err := newSession(t).connect(ctx, "--no-session-persistence")
	var models protocol.Models
	for _, m := range agent.Decode[struct {
		Models []struct {
			Value       string   `json:"value"`
			Resolved    string   `json:"resolvedModel"`
			Name        string   `json:"displayName"`
			Description string   `json:"description"`
			Levels      []string `json:"supportedEffortLevels"`
		} `json:"models"`
	}](hello).Models {
		model := agent.Model(cmp.Or(m.Resolved, m.Value), m.Name, m.Description, m.Levels...)
		i := slices.IndexFunc(models, func(listed protocol.Model) bool { return listed.ID == model.ID })
		if i < 0 {
			model.IsDefault = m.Value == "default"
			models = append(models, model)
		} else if models[i].IsDefault { // It was listed as "Default", and this entry has its name.
			models[i].DisplayName = m.Name
		}
		if m.Value != model.ID {
			model.ID = m.Value
			model.IsDefault = false
			models = append(models, model)
		}
	}
	return models, err
}
