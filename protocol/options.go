package protocol

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// Values of Options' fields.
const (
	PermissionAcceptEdits = "accept-edits"
	PermissionAuto        = "auto"
	PermissionFull        = "full"

	EscalationAsk  = "ask"
	EscalationDeny = "deny"

	PromptModePlan = "plan"
)

// Options are sent in full with every session construction and turn. Start from NewOptions.
type Options struct {
	Model          string            `json:"model,omitzero"`
	ReasoningLevel string            `json:"reasoningLevel,omitzero"`
	ServiceTier    string            `json:"serviceTier,omitzero"`
	PromptMode     string            `json:"promptMode,omitzero"`
	Instructions   string            `json:"instructions,omitzero" wire:"blank"`
	EnvVars        map[string]string `json:"envVars,omitempty"`
	// SessionOptions' values are strings or bools.
	SessionOptions  map[string]any            `json:"sessionOptions,omitempty"`
	ProviderOptions map[string]jsontext.Value `json:"providerOptions,omitempty"`
	Policy
}

// Policy is the permission policy. Only the five that NewPolicy makes are legal.
type Policy struct {
	PermissionMode       string     `json:"permissionMode"`
	PermissionScope      string     `json:"permissionScope"`
	ApprovalReviewer     NullString `json:"approvalReviewer"`
	PermissionEscalation NullString `json:"permissionEscalation"`
}

// NewPolicy returns the policy of a permission mode. PermissionFull ignores escalation.
func NewPolicy(mode, escalation string) (Policy, error) {
	if mode == PermissionFull {
		return Policy{PermissionMode: mode, PermissionScope: "full"}, nil
	}
	err := errors.Join(
		oneOf("permissionMode", mode, PermissionAcceptEdits, PermissionAuto, PermissionFull),
		oneOf("permissionEscalation", escalation, EscalationAsk, EscalationDeny))
	if err != nil {
		return Policy{}, err
	}
	policy := Policy{mode, "workspace", "user", NullString(escalation)}
	if mode == PermissionAuto {
		policy.ApprovalReviewer = "automatic"
	}
	return policy, nil
}

// NewOptions returns options that hold only a permission policy.
func NewOptions(mode, escalation string) (Options, error) {
	policy, err := NewPolicy(mode, escalation)
	return Options{Policy: policy}, err
}

// Validate implements Validator.
func (o Options) Validate() error {
	legal, err := NewPolicy(o.PermissionMode, string(o.PermissionEscalation))
	if err != nil {
		return err
	}
	if o.Policy != legal {
		want, _ := Marshal(legal) // Plain fields always encode.
		return fmt.Errorf("the permission policy must be %s", want)
	}
	for name, value := range o.SessionOptions {
		switch value.(type) {
		case string, bool:
		default:
			return fmt.Errorf("sessionOptions.%s must be a string or a boolean", name)
		}
	}
	if o.PromptMode != "" {
		return oneOf("promptMode", o.PromptMode, PromptModePlan)
	}
	return nil
}
