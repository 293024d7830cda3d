// Claude is the bridge for Claude Code, through its stream-json mode. The provider options command,
// args and env say how to start it.
package main

import (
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
		Capabilities: protocol.Capabilities{SessionRestore: true, Fork: protocol.ForkCheckpoint, SteerMode: protocol.SteerInject},
		Program:      agent.Program{Name: "Claude Code", Command: "claude", Package: "@anthropic-ai/claude-code", MinimumVersion: "2.1.358"}.Configured,
		Open:         open,
		Models:       listModels,
		Discard:      discard,
		FixedAtStart: func(o protocol.Options) any { return []string{o.Model, o.ReasoningLevel} },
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
		for _, id := range []string{m.Value, m.Resolved} { // An alias, and the model that it stands for.
			if id != "" && !slices.ContainsFunc(models, func(listed protocol.Model) bool { return listed.ID == id }) {
				model := agent.Model(id, m.Name, m.Description, m.Levels...)
				model.IsDefault = id == "default"
				models = append(models, model)
			}
		}
	}
	return models, err
}
