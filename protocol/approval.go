package protocol

import (
	"errors"
	"fmt"
)

// Decisions on an approval.
const (
	DecisionAllowOnce       = "allow_once"
	DecisionAllowForSession = "allow_for_session"
	DecisionDeny            = "deny"
)

// Kinds of Subject.
const (
	SubjectCommand         = "command"
	SubjectFileChange      = "file_change"
	SubjectPermissionGrant = "permission_grant"
	SubjectToolUse         = "tool_use"
	SubjectPlan            = "plan"
)

// Subject is what an approval is for. Kind says which fields apply.
type Subject struct {
	Kind   string `json:"kind"`
	ItemID string `json:"itemId"`

	// A command. A file_change has a SessionGrant too.
	Command      string          `json:"command,omitzero"`
	Cwd          NullString      `json:"cwd,omitzero"`
	Actions      []CommandAction `json:"actions,omitzero"`
	SessionGrant *Grant          `json:"sessionGrant,omitzero"`

	// A file_change.
	WriteScope NullString `json:"writeScope,omitzero"`

	// A permission_grant.
	ToolName    NullString `json:"toolName,omitzero"`
	Permissions *Grant     `json:"permissions,omitzero"`

	// A tool_use.
	Tool         string        `json:"tool,omitzero"`
	Presentation *Presentation `json:"presentation,omitzero"`

	// A plan, in Markdown.
	Plan         string     `json:"plan,omitzero"`
	PlanFilePath NullString `json:"planFilePath,omitzero"`
}

var subjectKeys = map[string][]string{
	SubjectCommand:         {"command", "cwd", "actions", "sessionGrant"},
	SubjectFileChange:      {"writeScope", "sessionGrant"},
	SubjectPermissionGrant: {"toolName", "permissions"},
	SubjectToolUse:         {"tool", "presentation"},
	SubjectPlan:            {"plan", "planFilePath"},
}

func (s Subject) requiredKeys() []string { return subjectKeys[s.Kind] }

// MarshalJSON implements json.Marshaler.
func (s Subject) MarshalJSON() ([]byte, error) {
	type plain Subject
	return marshalVariant(plain(s), s.requiredKeys())
}

// Validate implements Validator.
func (s Subject) Validate() error {
	var err error
	switch s.Kind {
	case SubjectCommand:
		err = nonEmpty("subject.command", s.Command)
	case SubjectFileChange:
	case SubjectPermissionGrant:
		if s.Permissions == nil {
			err = errors.New("subject.permissions is required")
		}
	case SubjectToolUse:
		err = nonEmpty("subject.tool", s.Tool)
	case SubjectPlan:
		err = nonEmpty("subject.plan", s.Plan)
	default:
		err = fmt.Errorf("%q is not a kind of approval subject", s.Kind)
	}
	return errors.Join(err, nonEmpty("subject.itemId", s.ItemID))
}

// CommandAction is one thing that a command does: Type is read, listFiles, search or unknown.
type CommandAction struct {
	Type    string     `json:"type"`
	Command string     `json:"command"`
	Name    string     `json:"name,omitzero"`
	Path    NullString `json:"path,omitzero"`
	Query   NullString `json:"query,omitzero"`
}

var commandActionKeys = map[string][]string{"read": {"name", "path"}, "listFiles": {"path"}, "search": {"query", "path"}}

func (a CommandAction) requiredKeys() []string { return commandActionKeys[a.Type] }

// MarshalJSON implements json.Marshaler.
func (a CommandAction) MarshalJSON() ([]byte, error) {
	type plain CommandAction
	return marshalVariant(plain(a), a.requiredKeys())
}

// Grant is a set of permissions beyond the sandbox.
type Grant struct {
	Network    *NetworkGrant    `json:"network"`
	FileSystem *FileSystemGrant `json:"fileSystem"`
}

// NetworkGrant opens the network.
type NetworkGrant struct {
	Enabled *bool `json:"enabled"`
}

// FileSystemGrant opens paths.
type FileSystemGrant struct {
	Read  []string `json:"read"`
	Write []string `json:"write"`
}

// Decide resolves an approval, granting what its subject calls for. The decision must be one that
// the bridge offered, and even DecisionDeny may not be.
func (p InteractionPayload) Decide(decision string) (Resolution, error) {
	if p.Kind != InteractionApproval || p.Subject == nil {
		return Resolution{}, fmt.Errorf("an interaction of kind %q takes no decision", p.Kind)
	}
	if err := oneOf("decision", decision, p.AvailableDecisions...); err != nil {
		return Resolution{}, err
	}
	r := Resolution{Decision: decision}
	switch kind := p.Subject.Kind; {
	case r.Allowed() && kind == SubjectPermissionGrant:
		r.GrantedPermissions = p.Subject.Permissions
	case decision == DecisionAllowForSession && (kind == SubjectCommand || kind == SubjectFileChange):
		r.GrantedPermissions = p.Subject.SessionGrant
	}
	return r, nil
}
