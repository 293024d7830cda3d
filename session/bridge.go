package session

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/protocol"
)

const (
	// refusedPause keeps a bridge that was refused from being started again and again.
	refusedPause = time.Minute
	maxModels    = 1000
)

// Bridge is what a pod's bridge has said of itself.
type Bridge struct {
	// Ready says that this run's handshake passed. Failure stays until one does.
	Ready        bool                  `json:"ready,omitzero"`
	Failure      Problem               `json:"failure,omitzero"`
	RefusedAt    time.Time             `json:"refusedAt,omitzero"`
	Capabilities protocol.Capabilities `json:"capabilities,omitzero"`
	// Probed says that its models and health were asked for, and Listed that the models came or will not.
	Probed bool `json:"probed,omitzero"`
	Listed bool `json:"listed,omitzero"`
	// Checked says that its health came or will not.
	Checked bool    `json:"checked,omitzero"`
	Models  []Model `json:"models,omitzero"`
	Health  Health  `json:"health,omitzero"`
}

// Model is one that a bridge lists.
type Model struct {
	ID              string   `json:"id"`
	DisplayName     string   `json:"displayName,omitzero"`
	Default         bool     `json:"default,omitzero"`
	ReasoningLevels []string `json:"reasoningLevels,omitzero"`
}

// Health is a bridge's check of its agent.
type Health struct {
	Status  string `json:"status,omitzero"`
	Message string `json:"message,omitzero"`
	Version string `json:"version,omitzero"`
}

func (p *Pod) startRun(run string) {
	p.endRun(stream.RunExited{Cause: "the bridge was replaced"}, false)
	p.state.Run = run
	p.ask(protocol.MethodInitialize, protocol.NewInitializeParams("bobbin", "1"))
}

// endRun settles all of the run's work, and voids its commands.
func (p *Pod) endRun(exit stream.RunExited, journalWhole bool) {
	bridge := &p.state.Bridge
	if p.state.Run != "" && !exit.Requested && !exit.Terminated {
		bridge.Failure = Problem{ReasonBridgeExited, withStderr(exit)}
	}
	p.state.Run, p.state.Stopping, p.state.Terminating, p.state.RestartWanted, p.state.Calls = "", false, false, false, nil
	bridge.Ready, bridge.Probed, bridge.RefusedAt = false, bridge.Listed && bridge.Checked, time.Time{}
	p.commands, p.state.CommandsDone, p.state.Clock = nil, p.state.LastCommand, time.Time{}
	for _, t := range p.Threads() {
		t.runEnded(exit, journalWhole)
	}
}

func (p *Pod) stopRun() {
	if p.state.Run != "" && !p.state.Stopping {
		p.state.Stopping = true
		p.command(stream.Command{Stop: true})
	}
}

func (p *Pod) ask(method string, params any) {
	p.state.Calls = append(p.state.Calls, &call{Number: p.request(method, params), Method: method})
}

func (p *Pod) stepBridge() {
	bridge := &p.state.Bridge
	switch {
	case !bridge.RefusedAt.IsZero() && p.now.Sub(bridge.RefusedAt) >= refusedPause:
		p.stopRun()
	case !p.ready():
	case p.state.RestartWanted && !p.Load().InFlight:
		p.stopRun()
	case !bridge.Probed:
		bridge.Probed = true
		p.ask(protocol.MethodModelList, protocol.ModelListParams{ProviderOptions: p.config.Options, EnvVars: p.config.EnvVars})
		p.checkHealth()
	}
}

func (p *Pod) checkHealth() {
	if !slices.ContainsFunc(p.state.Calls, func(c *call) bool { return c.Method == protocol.MethodProviderHealth }) {
		p.ask(protocol.MethodProviderHealth, protocol.MaintenanceParams{ProviderID: p.provider, ProviderOptions: p.config.Options})
	}
}

func (p *Pod) answered(c *call, result jsontext.Value, rejection *protocol.Error) {
	p.state.Calls = slices.DeleteFunc(p.state.Calls, func(other *call) bool { return other == c })
	bridge := &p.state.Bridge
	switch c.Method {
	case protocol.MethodInitialize:
		p.shookHands(result, rejection)
	case protocol.MethodModelList:
		var list protocol.ModelListResult
		bridge.Listed = true
		if rejection == nil && protocol.Unmarshal(result, &list) == nil {
			bridge.Models = catalog(append(list.Models, list.SelectedOnlyModels...))
		}
	case protocol.MethodProviderHealth:
		var answer protocol.HealthResult
		bridge.Checked = true
		if rejection == nil && protocol.Unmarshal(result, &answer) == nil && answer.Health != nil {
			health := answer.Health
			bridge.Health = Health{headline(health.Status), Clip(string(health.StatusMessage), maxMessage), headline(string(health.InstalledVersion))}
		}
	}
}

func (p *Pod) shookHands(result jsontext.Value, rejection *protocol.Error) {
	var handshake protocol.InitializeResult
	var err error
	if rejection != nil {
		err = rejection
	} else if err = protocol.Unmarshal(result, &handshake); err == nil {
		err = handshake.Check()
	}
	bridge := &p.state.Bridge
	if err != nil {
		bridge.Failure, bridge.RefusedAt = Problem{ReasonHandshakeRefused, Clip(err.Error(), maxMessage)}, p.now
		return
	}
	bridge.Ready, bridge.Failure, bridge.Capabilities = true, Problem{}, handshake.Capabilities
}

func catalog(listed protocol.Models) (models []Model) {
	for _, model := range listed[:min(len(listed), maxModels)] {
		entry := Model{ID: Clip(model.ID, 256), DisplayName: headline(model.DisplayName), Default: model.IsDefault}
		for _, effort := range model.SupportedReasoningEfforts[:min(len(model.SupportedReasoningEfforts), 16)] {
			entry.ReasoningLevels = append(entry.ReasoningLevels, Clip(effort.ReasoningEffort, 64))
		}
		models = append(models, entry)
	}
	return models
}
