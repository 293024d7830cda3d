package session

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/protocol"
)

const (
	probeEvery   = 10 * time.Minute
	measureEvery = 30 * time.Second
	maxModels    = 1000
)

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

// AccountUsage is how much of its plan the agent's account has used.
type AccountUsage struct {
	Status  string        `json:"status"`
	Message string        `json:"message,omitzero"`
	Windows []UsageWindow `json:"windows,omitzero"`
}

// UsageWindow is one period of a plan's allowance.
type UsageWindow struct {
	Label       string    `json:"label"`
	UsedPercent int32     `json:"usedPercent"`
	ResetsAt    time.Time `json:"resetsAt,omitzero"`
}

func (p *Pod) maintenanceParams() protocol.MaintenanceParams {
	return protocol.MaintenanceParams{ProviderID: p.provider, ProviderOptions: p.config.Options}
}

func (p *Pod) modelListParams(cwd string) protocol.ModelListParams {
	return protocol.ModelListParams{Cwd: cwd, ProviderOptions: p.config.Options, EnvVars: p.config.EnvVars}
}

// probe asks a running bridge what may have changed.
func (p *Pod) probe() {
	state := &p.state
	// Only a shared volume takes further threads, and only threads change how full it is.
	if p.config.Slots > 1 && p.unmeasured && p.now.Sub(p.measuredAt) >= measureEvery && !p.awaits(taskMeasure) {
		p.unmeasured, p.measuredAt = false, p.now
		p.runOwnTask(taskMeasure, stream.Task{Measure: true})
	}
	if p.now.Sub(state.ProbedAt) < probeEvery {
		return
	}
	state.ProbedAt, p.unmeasured = p.now, true
	p.ask(protocol.MethodModelList, "", p.modelListParams(""))
	p.checkHealth()
	if p.config.Usage {
		p.ask(protocol.MethodProviderUsage, "", p.maintenanceParams())
	}
	if p.config.Installation || p.config.Install {
		p.askInstallation(checkOnly)
		p.askInstallation(requirementRewind)
	}
}

func (p *Pod) checkHealth() {
	if !p.awaits(protocol.MethodProviderHealth) {
		p.ask(protocol.MethodProviderHealth, "", p.maintenanceParams())
	}
}

// probeAnswered keeps the last good answer when a probe fails.
func (p *Pod) probeAnswered(method string, result jsontext.Value, rejection *protocol.Error) {
	switch bridge := &p.state.Bridge; method {
	case protocol.MethodModelList:
		bridge.Listed = true
		if list, err := decode[protocol.ModelListResult](result, rejection); err == nil {
			bridge.Models = catalog(list)
		}
	case protocol.MethodProviderHealth:
		bridge.Checked = true
		if answer, _ := decode[protocol.HealthResult](result, rejection); answer.Health != nil {
			health := answer.Health
			bridge.Health = Health{headline(health.Status), Clip(string(health.StatusMessage), maxMessage), headline(string(health.InstalledVersion))}
		}
	case protocol.MethodProviderUsage:
		if answer, _ := decode[protocol.UsageResult](result, rejection); answer.Usage != nil {
			bridge.Usage = accountUsage(answer.Usage)
		}
	}
}

func catalog(list protocol.ModelListResult) (models []Model) {
	listed := append(list.Models, list.SelectedOnlyModels...)
	for _, model := range listed[:min(len(listed), maxModels)] {
		entry := Model{ID: Clip(model.ID, 256), DisplayName: headline(model.DisplayName), Default: model.IsDefault}
		for _, effort := range model.SupportedReasoningEfforts[:min(len(model.SupportedReasoningEfforts), 16)] {
			entry.ReasoningLevels = append(entry.ReasoningLevels, Clip(effort.ReasoningEffort, 64))
		}
		models = append(models, entry)
	}
	return models
}

func accountUsage(reported *protocol.AccountUsage) *AccountUsage {
	usage := &AccountUsage{Status: headline(reported.Status), Message: headline(string(reported.PlanLabel) + " " + reported.Message)}
	for _, window := range reported.Windows[:min(len(reported.Windows), 16)] {
		resets := resetTime(string(window.ResetsAt))
		usage.Windows = append(usage.Windows, UsageWindow{headline(window.Label), int32(min(count(window.UsedPercent), 100)), resets})
	}
	return usage
}

// resetTime is zero for a time in another form. It is in UTC, because Parse accepts zones that
// cannot be encoded again.
func resetTime(text string) time.Time {
	parsed, _ := time.Parse(time.RFC3339, text)
	if parsed = parsed.UTC(); parsed.Year() < 1 || parsed.Year() > 9999 {
		return time.Time{}
	}
	return parsed
}
