// Pi is the bridge for the Pi coding agent, through its RPC mode. The provider options command, args
// and env say how to start it.
package main

import (
	"context"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
	"bobbin.dev/bobbin/protocol/kit/agent"
	"bobbin.dev/bobbin/protocol/kit/hostentry"
)

func main() { newBridge().Main() }

func newBridge() *kit.Bridge {
	host := agent.NewHost(agent.Dialect{
		Capabilities:  protocol.Capabilities{SessionRestore: true, Fork: protocol.ForkCheckpoint, SteerMode: protocol.SteerInject},
		Program:       agent.Program{Name: "Pi", Command: "pi", Package: "@earendil-works/pi-coding-agent", MinimumVersion: "0.73.0"}.Configured,
		Open:          open,
		Models:        listModels,
		ReportsSteers: true,
		Discard:       discard,
		FixedAtStart:  func(o protocol.Options) any { return []string{o.Model, o.ReasoningLevel} },
	})
	kit.Handle(host.Bridge, hostentry.MethodResolveRoots, resolveRoots)
	return host.Bridge
}

type model struct {
	ID        string  `json:"id"`
	Provider  string  `json:"provider"`
	Name      string  `json:"name"`
	Reasoning bool    `json:"reasoning"`
	Window    float64 `json:"contextWindow"`
}

func listModels(ctx context.Context, t *agent.Thread) (protocol.Models, error) {
	s := &session{Thread: t}
	if err := s.connect(ctx, "--no-session"); err != nil {
		return nil, err
	}
	raw, err := s.command(ctx, agent.Object{"type": "get_available_models"})
	var models protocol.Models
	for _, m := range agent.Decode[struct {
		Models []model `json:"models"`
	}](raw).Models {
		levels := []string{"none"}
		if m.Reasoning {
			levels = append(levels, "low", "medium", "high", "xhigh")
		}
		entry := agent.Model(m.Provider+"/"+m.ID, m.Name, "", levels...)
		entry.IsDefault = m == s.model
		models = append(models, entry)
	}
	return models, err
}
