package protocol

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"
)

// ModelListParams asks which models the agent offers.
type ModelListParams struct {
	Cwd             string                    `json:"cwd,omitzero"`
	ProviderOptions map[string]jsontext.Value `json:"providerOptions,omitempty"`
	EnvVars         map[string]string         `json:"envVars,omitempty"`
	SelectedModel   string                    `json:"selectedModel,omitzero"`
}

// ModelListResult lists the models that the agent offers.
type ModelListResult struct {
	Models             Models `json:"models"`
	SelectedOnlyModels Models `json:"selectedOnlyModels,omitempty"`
}

// Models is a list that drops its malformed entries when it is decoded.
type Models []Model

// UnmarshalJSON implements json.Unmarshaler.
func (m *Models) UnmarshalJSON(data []byte) error {
	var entries []jsontext.Value
	if err := Unmarshal(data, &entries); err != nil {
		return err
	}
	*m = nil
	for _, entry := range entries {
		var model Model
		if Unmarshal(entry, &model) == nil && model.ID != "" {
			*m = append(*m, model)
		}
	}
	return nil
}

// Model is one choice for Options.Model.
type Model struct {
	ID                        string            `json:"id"`
	Model                     string            `json:"model"`
	DisplayName               string            `json:"displayName"`
	Description               string            `json:"description"`
	IsDefault                 bool              `json:"isDefault"`
	DefaultReasoningEffort    string            `json:"defaultReasoningEffort"`
	SupportedReasoningEfforts []ReasoningEffort `json:"supportedReasoningEfforts"`
	RouteProviderID           string            `json:"routeProviderId,omitzero"`
	SupportedServiceTiers     []ServiceTier     `json:"supportedServiceTiers,omitempty"`
	SessionOptions            []SessionOption   `json:"sessionOptions,omitempty"`
}

// ReasoningEffort is one choice for Options.ReasoningLevel.
type ReasoningEffort struct {
	ReasoningEffort string `json:"reasoningEffort"`
	Description     string `json:"description"`
	Label           string `json:"label,omitzero"`
}

// ServiceTier is one choice for Options.ServiceTier.
type ServiceTier struct {
	ID          string `json:"id"`
	Label       string `json:"label,omitzero"`
	Description string `json:"description,omitzero"`
}

// Types of SessionOption.
const (
	SessionOptionSelect  = "select"
	SessionOptionBoolean = "boolean"
)

// SessionOption is a setting that the agent offers, chosen through Options.SessionOptions.
type SessionOption struct {
	ID          string `json:"id"`
	Label       string `json:"label"`
	Description string `json:"description,omitzero"`
	Category    string `json:"category,omitzero"`
	Type        string `json:"type"`
	// Value is a string for a select and a bool for a boolean.
	Value  any                  `json:"value"`
	Values []SessionOptionValue `json:"values,omitzero"`
	Fixed  bool                 `json:"fixed,omitzero"`
}

// SessionOptionValue is one choice of a select.
type SessionOptionValue struct {
	ID          string `json:"id"`
	Label       string `json:"label"`
	Description string `json:"description,omitzero"`
	Group       string `json:"group,omitzero"`
}

func (o SessionOption) requiredKeys() []string {
	if o.Type == SessionOptionSelect {
		return []string{"values"}
	}
	return nil
}

// MarshalJSON implements json.Marshaler.
func (o SessionOption) MarshalJSON() ([]byte, error) {
	type plain SessionOption
	return marshalVariant(plain(o), o.requiredKeys())
}

// Validate implements Validator.
func (o SessionOption) Validate() error {
	return errors.Join(nonEmpty("id", o.ID), nonEmpty("label", o.Label),
		oneOf("type", o.Type, SessionOptionSelect, SessionOptionBoolean))
}

// CommandsListParams asks which slash commands the agent has in a folder.
type CommandsListParams struct {
	Cwd             string                    `json:"cwd"`
	ProviderOptions map[string]jsontext.Value `json:"providerOptions,omitempty"`
}

// Validate implements Validator.
func (p CommandsListParams) Validate() error { return nonEmpty("cwd", p.Cwd) }

// CommandsListResult lists the agent's slash commands, at most 500 of them.
type CommandsListResult struct {
	Commands []SlashCommand `json:"commands"`
}

// SlashCommand is a command that a prompt can start with.
type SlashCommand struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	InputHint   string `json:"inputHint,omitzero"`
}
