package session

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
)

const (
	probeEvery   = 10 * time.Minute
	measureEvery = 30 * time.Second
	maxModels    = 1000
	maxModelName = 256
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

func (c *Claim) maintenanceParams() protocol.MaintenanceParams {
	return protocol.MaintenanceParams{ProviderID: c.provider, ProviderOptions: c.config.Options}
}

func (c *Claim) modelListParams(cwd string) protocol.ModelListParams {
	return protocol.ModelListParams{Cwd: cwd, ProviderOptions: c.config.Options, EnvVars: c.config.EnvVars}
}

// probe asks a running bridge what may have changed.
func (c *Claim) probe() {
	state := &c.state
	// Only a shared volume takes further threads, and only threads change how full it is.
	if c.config.Slots > 1 && c.unmeasured && c.now.Sub(c.measuredAt) >= measureEvery && !c.awaits(taskMeasure) {
		c.unmeasured = false
		c.measuredAt = c.now
		c.runOwnTask(taskMeasure, stream.Task{Measure: true})
	}
	if c.now.Sub(state.ProbedAt) < probeEvery {
		return
	}
	state.ProbedAt = c.now
	c.unmeasured = true
	c.ask(protocol.MethodModelList, "", c.modelListParams(""))
	c.checkHealth()
	if c.config.Usage {
		c.ask(protocol.MethodProviderUsage, "", c.maintenanceParams())
	}
	if c.config.Installation || c.config.Install {
		c.askInstallation(checkOnly)
		c.askInstallation(requirementRewind)
	}
}

func (c *Claim) checkHealth() {
	if !c.awaits(protocol.MethodProviderHealth) {
		c.ask(protocol.MethodProviderHealth, "", c.maintenanceParams())
	}
}

// probeAnswered keeps the last good answer when a probe fails.
func (c *Claim) probeAnswered(method string, result jsontext.Value, rejection *protocol.Error) {
	switch bridge := &c.state.Bridge; method {
	case protocol.MethodModelList:
		bridge.Listed = true
		if list, err := decode[protocol.ModelListResult](result, rejection); err == nil {
			bridge.Models = catalog(list.Models)
			bridge.Unlisted = catalog(list.SelectedOnlyModels)
		}
	case protocol.MethodProviderHealth:
		bridge.Checked = true
		if answer, _ := decode[protocol.HealthResult](result, rejection); answer.Health != nil {
			health := answer.Health
			bridge.Health = Health{headline(health.Status), conversation.Clip(string(health.StatusMessage), maxMessage), headline(string(health.InstalledVersion))}
		}
	case protocol.MethodProviderUsage:
		if answer, _ := decode[protocol.UsageResult](result, rejection); answer.Usage != nil {
			bridge.Usage = accountUsage(answer.Usage)
		}
	}
}

// choosable are the models that a turn may name.
func (b *Bridge) choosable() []Model { return slices.Concat(b.Models, b.Unlisted) }

func catalog(listed []protocol.Model) (models []Model) {
	for _, model := range listed[:min(len(listed), maxModels)] {
		entry := Model{ID: conversation.Clip(model.ID, maxModelName), DisplayName: headline(model.DisplayName), Default: model.IsDefault}
		for _, effort := range model.SupportedReasoningEfforts[:min(len(model.SupportedReasoningEfforts), 16)] {
			entry.ReasoningLevels = append(entry.ReasoningLevels, conversation.Clip(effort.ReasoningEffort, 64))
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
	parsed = parsed.UTC()
	if parsed.Year() < 1 || parsed.Year() > 9999 {
		return time.Time{}
	}
	return parsed
}
