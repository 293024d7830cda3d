package protocol

import (
	"errors"
	"fmt"
)

// The versions that this package speaks.
const (
	Version        = 2
	GrammarVersion = 3
)

// Values of Capabilities' fields.
const (
	ForkNone       = "none"
	ForkTip        = "tip"
	ForkCheckpoint = "checkpoint"

	EnforcedByRuntime  = "runtime"
	EnforcedByProvider = "provider"

	SteerInject = "inject"
	SteerQueue  = "queue"
)

// InitializeParams opens the conversation with a bridge process.
type InitializeParams struct {
	ProtocolVersion int    `json:"protocolVersion"`
	Client          Client `json:"client"`
	GrammarVersions [2]int `json:"grammarVersions,omitzero"`
}

// Client names the runtime.
type Client struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// NewInitializeParams asks for the versions that this package speaks.
func NewInitializeParams(name, version string) InitializeParams {
	return InitializeParams{Version, Client{name, version}, [2]int{GrammarVersion, GrammarVersion}}
}

// Validate implements Validator.
func (p InitializeParams) Validate() error {
	if p.ProtocolVersion <= 0 {
		return errors.New("protocolVersion must be positive")
	}
	return errors.Join(nonEmpty("client.name", p.Client.Name), nonEmpty("client.version", p.Client.Version))
}

// InitializeResult is a bridge's side of the handshake. Decoding fills in the defaults.
type InitializeResult struct {
	ProtocolVersion int          `json:"protocolVersion"`
	Capabilities    Capabilities `json:"capabilities"`
}

// Capabilities say which optional methods a bridge has, and how it behaves.
type Capabilities struct {
	// GrammarVersions is the lowest and the highest delta grammar.
	GrammarVersions    [2]int             `json:"grammarVersions,omitzero"`
	SessionRestore     bool               `json:"sessionRestore,omitzero"`
	ThreadArchive      bool               `json:"threadArchive,omitzero"`
	ThreadRename       bool               `json:"threadRename,omitzero"`
	ThreadGoalClear    bool               `json:"threadGoalClear,omitzero"`
	Fork               string             `json:"fork,omitzero"`
	ApprovalEnforcedBy string             `json:"approvalEnforcedBy,omitzero"`
	SteerMode          string             `json:"steerMode,omitzero"`
	Skills             SkillsCapability   `json:"skills,omitzero"`
	Commands           CommandsCapability `json:"commands,omitzero"`
}

// SkillsCapability says whether the bridge takes skills/configure.
type SkillsCapability struct {
	Configure bool `json:"configure,omitzero"`
}

// CommandsCapability says whether the bridge takes commands/list.
type CommandsCapability struct {
	List bool `json:"list,omitzero"`
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *InitializeResult) UnmarshalJSON(data []byte) error {
	type plain InitializeResult
	if err := Unmarshal(data, (*plain)(r)); err != nil {
		return err
	}
	r.Capabilities = r.Capabilities.WithDefaults()
	return nil
}

// WithDefaults fills in what a bridge left out.
func (c Capabilities) WithDefaults() Capabilities {
	if c.GrammarVersions == [2]int{} {
		c.GrammarVersions = [2]int{2, 2}
	}
	if c.Fork == "" {
		c.Fork = ForkNone
	}
	if c.ApprovalEnforcedBy == "" {
		c.ApprovalEnforcedBy = EnforcedByRuntime
	}
	if c.SteerMode == "" {
		c.SteerMode = SteerQueue
	}
	return c
}

// Allows reports whether the bridge may be sent method. Methods that no capability gates are allowed.
func (c Capabilities) Allows(method string) bool {
	switch method {
	case MethodThreadArchive, MethodThreadUnarchive:
		return c.ThreadArchive
	case MethodThreadNameSet:
		return c.ThreadRename
	case MethodThreadGoalClear:
		return c.ThreadGoalClear
	case MethodThreadFork:
		return c.Fork == ForkTip || c.Fork == ForkCheckpoint
	case MethodSkillsConfigure:
		return c.Skills.Configure
	case MethodCommandsList:
		return c.Commands.List
	}
	return true
}

// Check says why the bridge must be refused, or returns nil.
func (r InitializeResult) Check() error {
	grammar := r.Capabilities.WithDefaults().GrammarVersions
	switch {
	case r.ProtocolVersion <= 0:
		return errors.New("the bridge's answer to initialize has no protocolVersion")
	case r.ProtocolVersion != Version:
		return fmt.Errorf("the bridge speaks protocol version %d, and Bobbin speaks only version %d: use a build of the bridge for version %[2]d",
			r.ProtocolVersion, Version)
	case grammar[0] <= 0 || grammar[0] > GrammarVersion || grammar[1] < GrammarVersion:
		return fmt.Errorf("the bridge speaks delta grammar versions %d to %d, and Bobbin needs version %d in capabilities.grammarVersions",
			grammar[0], grammar[1], GrammarVersion)
	}
	return nil
}
