package protocol

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"
)

// Kinds of InteractionPayload. Any kind of the form PLUGIN/NAME is plugin-defined.
const (
	InteractionApproval = "approval"
	InteractionQuestion = "user_question"
	InteractionSecret   = "secret"
)

// Kinds of Resolution. An approval's has none.
const (
	ResolutionUserAnswer    = "user_answer"
	ResolutionRequestAnswer = "request_answer"
	ResolutionSecret        = "secret"
)

// MaxInteractionDataBytes caps a plugin-defined request's data and its answer.
const MaxInteractionDataBytes = 64 << 10

// InteractionParams asks a person for something. The result is a Resolution.
type InteractionParams struct {
	Origin
	Payload InteractionPayload `json:"payload"`
}

// Validate implements Validator.
func (p InteractionParams) Validate() error {
	return errors.Join(nonEmpty("providerThreadId", p.ProviderThreadID), p.Payload.Validate())
}

// InteractionPayload is what is asked. Kind says which fields apply.
type InteractionPayload struct {
	Kind string `json:"kind"`

	// An approval.
	Subject            *Subject   `json:"subject,omitzero"`
	Reason             NullString `json:"reason,omitzero"`
	AvailableDecisions []string   `json:"availableDecisions,omitzero"`

	// A user_question.
	Questions []Question `json:"questions,omitzero"`

	// A plugin-defined request. A secret has a Title too.
	Title string         `json:"title,omitzero"`
	Data  jsontext.Value `json:"data,omitzero"`

	// A secret.
	RequestKey string `json:"requestKey,omitzero"`
	Prompt     string `json:"prompt,omitzero"`
	SecretName string `json:"secretName,omitzero"`
}

var pluginInteractionKind = regexp.MustCompile(`^[a-z0-9-]+/[a-z0-9-]+$`)

// IsPluginDefined reports whether the kind is PLUGIN/NAME.
func (p InteractionPayload) IsPluginDefined() bool { return pluginInteractionKind.MatchString(p.Kind) }

func (p InteractionPayload) requiredKeys() []string {
	switch p.Kind {
	case InteractionApproval:
		return []string{"subject", "reason", "availableDecisions"}
	case InteractionQuestion:
		return []string{"questions"}
	case InteractionSecret:
		return []string{"requestKey", "title", "prompt", "secretName"}
	}
	return []string{"title", "data"}
}

// MarshalJSON implements json.Marshaler.
func (p InteractionPayload) MarshalJSON() ([]byte, error) {
	type plain InteractionPayload
	return marshalVariant(plain(p), p.requiredKeys())
}

// Validate implements Validator.
func (p InteractionPayload) Validate() error {
	switch {
	case p.Kind == InteractionApproval:
		if p.Subject == nil || len(p.AvailableDecisions) == 0 {
			return errors.New("an approval needs a subject and availableDecisions")
		}
		return p.Subject.Validate()
	case p.Kind == InteractionQuestion:
		return validateQuestions(p.Questions)
	case p.Kind == InteractionSecret:
		return errors.Join(nonEmpty("requestKey", p.RequestKey), nonEmpty("secretName", p.SecretName))
	case !p.IsPluginDefined():
		return fmt.Errorf("%q is not a kind of interaction", p.Kind)
	case isBlank(p.Title) || utf16Length(strings.TrimSpace(p.Title)) > 160:
		return errors.New("title must have 1 to 160 characters")
	case len(p.Data) > MaxInteractionDataBytes:
		return errors.New("data is larger than 64 KiB")
	}
	return nil
}

// Resolution answers an interaction. InteractionPayload's methods build the right one.
type Resolution struct {
	Kind string `json:"kind,omitzero"`

	Decision           string `json:"decision,omitzero"`
	GrantedPermissions *Grant `json:"grantedPermissions,omitzero"`

	Answers map[string]Answer `json:"answers,omitzero"`
	Value   jsontext.Value    `json:"value,omitzero"`
	Stored  bool              `json:"stored,omitzero"`
}

// Allowed reports whether the resolution allows an approval.
func (r Resolution) Allowed() bool {
	return r.Decision == DecisionAllowOnce || r.Decision == DecisionAllowForSession
}

func (r Resolution) requiredKeys() []string {
	switch {
	case r.Allowed():
		return []string{"grantedPermissions"}
	case r.Kind == ResolutionUserAnswer:
		return []string{"answers"}
	case r.Kind == ResolutionRequestAnswer:
		return []string{"value"}
	case r.Kind == ResolutionSecret:
		return []string{"stored"}
	}
	return nil
}

// MarshalJSON implements json.Marshaler.
func (r Resolution) MarshalJSON() ([]byte, error) {
	type plain Resolution
	return marshalVariant(plain(r), r.requiredKeys())
}

// AnswerValue resolves a plugin-defined request.
func (p InteractionPayload) AnswerValue(value jsontext.Value) (Resolution, error) {
	switch {
	case !p.IsPluginDefined():
		return Resolution{}, fmt.Errorf("an interaction of kind %q takes no value", p.Kind)
	case len(value) > MaxInteractionDataBytes:
		return Resolution{}, errors.New("the value is larger than 64 KiB")
	case !value.IsValid():
		return Resolution{}, errors.New("the value is not JSON")
	}
	return Resolution{Kind: ResolutionRequestAnswer, Value: value}, nil
}

// SecretResolution says whether a requested secret was stored. Its value never crosses the wire.
func SecretResolution(stored bool) Resolution {
	return Resolution{Kind: ResolutionSecret, Stored: stored}
}

// CheckResolution says why r does not answer p, or returns nil.
func (p InteractionPayload) CheckResolution(r Resolution) error {
	var want Resolution
	var err error
	switch p.Kind {
	case InteractionApproval:
		want, err = p.Decide(r.Decision)
		if want.GrantedPermissions != nil && r.GrantedPermissions == nil {
			err = errors.New("grantedPermissions must not be null")
		}
	case InteractionQuestion:
		want, err = p.AnswerQuestions(r.Answers)
	case InteractionSecret:
		want = SecretResolution(r.Stored)
	default:
		want, err = p.AnswerValue(r.Value)
	}
	if err == nil && r.Kind != want.Kind {
		return fmt.Errorf("the resolution's kind is %q, and must be %q", r.Kind, want.Kind)
	}
	return err
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

// utf16Length returns the length of s in UTF-16 code units, which is how the JavaScript bridges count.
func utf16Length(s string) int {
	n := 0
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}
