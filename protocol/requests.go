package protocol

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
)

// Values of the requests' fields.
const (
	InstructionsAppend  = "append"
	InstructionsReplace = "replace"

	IntentInterrupt = "interrupt"
	IntentRelease   = "release"
)

// Ref names a live session. It is the whole params of thread/discard, thread/archive,
// thread/unarchive and thread/goal/clear.
type Ref struct {
	ThreadID         string `json:"threadId"`
	ProviderThreadID string `json:"providerThreadId"`
}

// Validate implements Validator.
func (r Ref) Validate() error {
	return errors.Join(nonEmpty("threadId", r.ThreadID), nonEmpty("providerThreadId", r.ProviderThreadID))
}

// Build holds the parameters that starting, resuming and forking a session have in common.
type Build struct {
	ThreadID string  `json:"threadId"`
	Cwd      string  `json:"cwd"`
	Options  Options `json:"options"`
	// InstructionMode is required even without instructions.
	InstructionMode string   `json:"instructionMode"`
	DynamicTools    []Tool   `json:"dynamicTools,omitempty"`
	DisallowedTools []string `json:"disallowedTools,omitempty"`
}

// Validate implements Validator.
func (b Build) Validate() error {
	return errors.Join(nonEmpty("threadId", b.ThreadID), nonEmpty("cwd", b.Cwd), b.Options.Validate(),
		oneOf("instructionMode", b.InstructionMode, InstructionsAppend, InstructionsReplace))
}

// Tool is a dynamic tool, which the bridge calls through item/tool/call.
type Tool struct {
	Name         string         `json:"name"`
	Description  string         `json:"description"`
	InputSchema  jsontext.Value `json:"inputSchema"`
	Presentation *Presentation  `json:"presentation,omitzero"`
}

// ThreadStartParams builds a new session. It has no input, which most bridges would ignore.
type ThreadStartParams struct {
	Build
}

// ThreadResumeParams restores a session.
type ThreadResumeParams struct {
	Build
	ProviderThreadID string `json:"providerThreadId"`
}

// Validate implements Validator.
func (p ThreadResumeParams) Validate() error {
	return errors.Join(p.Build.Validate(), nonEmpty("providerThreadId", p.ProviderThreadID))
}

// ThreadForkParams builds a session from another's history: all of it, or up to a checkpoint.
type ThreadForkParams struct {
	Build
	SourceProviderThreadID     string `json:"sourceProviderThreadId"`
	SourceProviderCheckpointID string `json:"sourceProviderCheckpointId,omitzero"`
}

// Validate implements Validator.
func (p ThreadForkParams) Validate() error {
	return errors.Join(p.Build.Validate(), nonEmpty("sourceProviderThreadId", p.SourceProviderThreadID))
}

// Identity is the result of a session construction. After a resume it may hold a new id.
type Identity struct {
	ProviderThreadID string `json:"providerThreadId"`
	// SessionRestorable, if set, overrides Capabilities.SessionRestore.
	SessionRestorable *bool `json:"sessionRestorable,omitzero"`
}

// Validate implements Validator.
func (i Identity) Validate() error { return nonEmpty("providerThreadId", i.ProviderThreadID) }

// TurnStartParams sends a prompt. Only deltas tell how the turn went.
type TurnStartParams struct {
	Ref
	Input           []Input `json:"input"`
	ClientRequestID string  `json:"clientRequestId"`
	Options         Options `json:"options"`
}

// Validate implements Validator.
func (p TurnStartParams) Validate() error {
	errs := []error{p.Ref.Validate(), p.Options.Validate()}
	if !clientRequestIDPattern.MatchString(p.ClientRequestID) {
		errs = append(errs, fmt.Errorf("clientRequestId %q must match %s", p.ClientRequestID, clientRequestIDPattern))
	}
	for _, in := range p.Input {
		errs = append(errs, in.Validate())
	}
	return errors.Join(errs...)
}

// TurnSteerParams adds input to the running turn.
type TurnSteerParams struct {
	TurnStartParams
	// ExpectedTurnID is the bridge's id for the turn if it gave one, else any id of the runtime's.
	ExpectedTurnID string `json:"expectedTurnId"`
}

// Validate implements Validator.
func (p TurnSteerParams) Validate() error {
	return errors.Join(p.TurnStartParams.Validate(), nonEmpty("expectedTurnId", p.ExpectedTurnID))
}

const clientRequestIDSymbols = "23456789abcdefghijkmnpqrstuvwxyz"

var clientRequestIDPattern = regexp.MustCompile("^creq_[" + clientRequestIDSymbols + "]{10}$")

// ClientRequestID makes a valid clientRequestId from the low 50 bits of n.
func ClientRequestID(n uint64) string {
	id := []byte("creq_0000000000")
	for i := len(id) - 1; i >= len("creq_"); i, n = i-1, n>>5 {
		id[i] = clientRequestIDSymbols[n&31]
	}
	return string(id)
}

// ThreadStopParams ends a session. Its intent says whether to interrupt the session or to release it.
type ThreadStopParams struct {
	Ref
	Intent string `json:"intent"`
	// ActiveTurnID is as TurnSteerParams.ExpectedTurnID. Codex ignores an interrupt without it.
	ActiveTurnID NullString `json:"activeTurnId"`
}

// NewThreadStopParams interrupts the active turn, or releases the session if there is none.
func NewThreadStopParams(ref Ref, activeTurnID string) ThreadStopParams {
	if activeTurnID == "" {
		return ThreadStopParams{Ref: ref, Intent: IntentRelease}
	}
	return ThreadStopParams{ref, IntentInterrupt, NullString(activeTurnID)}
}

// Validate implements Validator.
func (p ThreadStopParams) Validate() error {
	return errors.Join(p.Ref.Validate(), oneOf("intent", p.Intent, IntentInterrupt, IntentRelease))
}

// ThreadStopResult answers a stop. The bridge sends it only after all of the session's deltas.
type ThreadStopResult struct {
	ProviderCheckpointID string `json:"providerCheckpointId,omitzero"`
}

// ThreadNameSetParams renames a session.
type ThreadNameSetParams struct {
	Ref
	Title string `json:"title"`
}

// Validate implements Validator.
func (p ThreadNameSetParams) Validate() error {
	return errors.Join(p.Ref.Validate(), nonEmpty("title", p.Title))
}

// ThreadGoalClearResult says whether there was a goal.
type ThreadGoalClearResult struct {
	Cleared bool `json:"cleared"`
}

// SkillsConfigureParams is sent once to each bridge process, before any session is built.
type SkillsConfigureParams struct {
	Roots []SkillRoot `json:"roots"`
}

// SkillRoot is an absolute folder that holds NAME/SKILL.md for each skill.
type SkillRoot struct {
	ID     string  `json:"id"`
	Path   string  `json:"path"`
	Skills []Skill `json:"skills"`
}

// Validate implements Validator.
func (r SkillRoot) Validate() error {
	return errors.Join(nonEmpty("id", r.ID), nonEmpty("path", r.Path))
}

// Skill is one entry of a SkillRoot.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Validate implements Validator.
func (s Skill) Validate() error { return nonEmpty("name", s.Name) }
