package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// settings are what a session offers: config options, or the older lists of models and modes.
type settings struct {
	SessionID string         `json:"sessionId"`
	Options   []configOption `json:"configOptions"`
	Models    struct {
		Current   string  `json:"currentModelId"`
		Available []value `json:"availableModels"`
	} `json:"models"`
	Modes struct {
		Current   string  `json:"currentModeId"`
		Available []value `json:"availableModes"`
	} `json:"modes"`

	// usualMode is the mode to return to after a turn of planning.
	usualMode string
}

type configOption struct {
	ID       string  `json:"id"`
	Name     string  `json:"name"`
	Category string  `json:"category"`
	Current  any     `json:"currentValue"`
	Values   []value `json:"options"`
}

// value is a model, a mode, a choice of a config option, or a group of choices.
type value struct {
	ID          string  `json:"id"`
	ModelID     string  `json:"modelId"`
	Value       string  `json:"value"`
	Name        string  `json:"name"`
	Description string  `json:"description"`
	Group       []value `json:"options"`
}

func choices(values []value) (flat []protocol.SessionOptionValue) {
	for _, v := range values {
		if id := cmp.Or(v.Value, v.ModelID, v.ID); id != "" {
			flat = append(flat, protocol.SessionOptionValue{ID: id, Label: cmp.Or(v.Name, id), Description: v.Description})
		}
		flat = append(flat, choices(v.Group)...)
	}
	return flat
}

// option finds a config option by id or category, or dresses an older list as one with no id.
func (s settings) option(name string) configOption {
	for _, o := range s.Options {
		if o.ID == name || o.Category == name {
			return o
		}
	}
	return map[string]configOption{
		"model": {Current: s.Models.Current, Values: s.Models.Available},
		"mode":  {Current: s.Modes.Current, Values: s.Modes.Available},
	}[name]
}

func (s *session) setSettings(next settings) {
	next.usualMode, _ = next.option("mode").Current.(string)
	if next.usualMode == "plan" { // As when one is resumed.
		next.usualMode = cmp.Or(append(choices(next.option("mode").Values), protocol.SessionOptionValue{})[0].ID, "plan")
	}
	s.mu.Lock()
	s.settings = next
	s.mu.Unlock()

	var models protocol.Models
	for _, choice := range choices(next.option("model").Values) {
		model := agent.Model(choice.ID, choice.Label, choice.Description, s.spec.levels()...)
		model.IsDefault = choice.ID == next.option("model").Current
		models = append(models, model)
	}
	models = models[:min(len(models), maxPublished)]
	if models != nil {
		s.SetState("bb/provider-model-catalog", protocol.ModelListResult{Models: models})
	}
}

// maxPublished keeps a list within the size of an extension's state.
const maxPublished = 100

// choose applies a turn's choices.
func (s *session) choose(ctx context.Context, o protocol.Options) error {
	s.mu.Lock()
	current := s.settings
	s.mu.Unlock()
	wanted := map[string]any{}
	if mode := cmp.Or(o.PromptMode, current.usualMode); mode != "" {
		wanted["mode"] = mode
	}
	if o.Model != "" && s.spec.ModelCLI.SelectFlag == "" {
		wanted["model"] = o.Model
	}
	if level := s.spec.NativeReasoning.value(o.ReasoningLevel); level != "" && level != "none" && s.spec.ReasoningCLI.Flag == "" {
		wanted[cmp.Or(s.spec.NativeReasoning.ConfigID, "thought_level")] = level
	}
	maps.Copy(wanted, o.SessionOptions)
	for _, name := range slices.Sorted(maps.Keys(wanted)) { // The model comes before its reasoning level.
		if err := s.set(ctx, name, wanted[name]); err != nil {
			return fmt.Errorf("%s cannot set its %s to %v: %w", s.Program.Name, name, wanted[name], err)
		}
	}
	return nil
}

func (s *session) set(ctx context.Context, name string, to any) error {
	s.mu.Lock()
	option := s.settings.option(name)
	s.mu.Unlock()
	method := "session/set_config_option"
	params := agent.Object{"configId": option.ID, "value": to}
	if _, isSwitch := to.(bool); isSwitch {
		params["type"] = "boolean"
	}
	switch {
	case option.Current == to:
		return nil
	case option.ID == "" && option.Values == nil:
		return errors.New("it has no such setting")
	case option.ID == "":
		method = "session/set_" + name
		params = agent.Object{name + "Id": to}
	}
	params["sessionId"] = s.ID
	raw, err := s.rpc.Request(ctx, method, params)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch method {
	case "session/set_model":
		s.settings.Models.Current, _ = to.(string)
	case "session/set_mode":
		s.settings.Modes.Current, _ = to.(string)
	default:
		s.settings.Options = agent.Decode[settings](raw).Options
	}
	return nil
}
