// Acp is the bridge for any agent that speaks the Agent Client Protocol. The provider option
// acpLaunchSpec says how to start it.
package main

import (
	"context"
	"strings"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

func main() { newBridge().Main() }

func newBridge() *kit.Bridge {
	return agent.NewHost(agent.Dialect{
		// The agent is not known yet, so each session says whether it can be restored.
		Capabilities:  protocol.Capabilities{Fork: protocol.ForkTip},
		Program:       program,
		Open:          newFirstStart().open,
		Models:        listModels,
		ReportsSteers: true,
		FixedAtStart:  fixedAtStart,
	}).Bridge
}

// listModels uses modelCli. ACP itself lists models only in a session, and each publishes them.
func listModels(ctx context.Context, t *agent.Thread) (protocol.Models, error) {
	spec, err := readSpec(t.Options.ProviderOptions)
	if err != nil || len(spec.ModelCLI.ListArgs) == 0 {
		return nil, err
	}
	listing, err := t.Capture(ctx, spec.ModelCLI.ListArgs...)
	var models protocol.Models
	for line := range strings.Lines(string(listing)) {
		// A model's line is "ID" or "ID - NAME". Others are headings.
		id, name, named := strings.Cut(strings.TrimSpace(line), " - ")
		if !named {
			name = id
		}
		if id != "" && !strings.ContainsAny(id, " \t") && !strings.HasSuffix(id, ":") {
			models = append(models, agent.Model(id, name, "", spec.levels()...))
		}
	}
	return models, err
}
