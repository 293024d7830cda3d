package session

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/bridgepod/stream"
)

// Spec is what a Thread and its Provider ask for. It is not saved: the caller gives it again after a
// restart, and until then the thread starts nothing.
type Spec struct {
	// Version is zero for a spec that no Thread object has.
	Version Version
	Entries []Entry
	Title   string

	Suspend, Archived, Deleted bool
	// Expired asks for the workspace and the session to be freed, unless there is an entry to send.
	Expired bool
	// Blocked, if it has a reason, keeps turns from starting.
	Blocked Problem

	// Mode is the permission mode, after the Provider's ceiling.
	Mode               string
	Unattended         bool
	ForbidSelfApproval bool

	Choices
	// DefaultModel needs no offer.
	DefaultModel string
	Offers       Offers
	Instructions string
	EnvVars      map[string]string
	// Options replace the pod's, key by key.
	Options map[string]jsontext.Value

	Budget   Budget
	Timeouts Timeouts

	Git   *stream.Git
	Setup []string
	Push  *Push

	// Shown is what the Thread's status has said, which the store must not be behind.
	Shown Shown
}

// Problem is a reason for programs and a message for people.
type Problem struct {
	Reason  string `json:"reason,omitzero"`
	Message string `json:"message,omitzero"`
}

// Action is what an Entry does.
type Action string

// The actions.
const (
	Prompt    Action = "Prompt"
	Steer     Action = "Steer"
	Interrupt Action = "Interrupt"
	Compact   Action = "Compact"
	ClearGoal Action = "ClearGoal"
	Continue  Action = "Continue"
)

// Entry is one element of a Thread's turns or follow-ups.
type Entry struct {
	Name string
	// Hash tells an entry from an edited one of the same name.
	Hash   string
	Action Action
	By     string

	Prompt string
	// Audio, if it is set, is transcribed into the prompt.
	Audio       *stream.File
	Attachments []Attachment
	Choices
	Plan           bool
	SessionOptions map[string]string
	// Missing, if it has a reason, says that the entry's input cannot be read yet.
	Missing Problem
}

// Attachment is a Path in the workspace, an ImageURL, or a file with its Content.
type Attachment struct {
	Path     string
	ImageURL string
	File     *stream.File
}

// Choices select among Offers.
type Choices struct{ Model, ReasoningLevel, ServiceTier string }

// Offers is what a Provider lets turns choose.
type Offers struct {
	// Models and ReasoningLevels are, if empty, those that the bridge lists.
	Models, ReasoningLevels      []string
	ServiceTiers, SessionOptions []string
	PlanMode, Compaction         bool
}

// Budget bounds a thread over its life. Zero means no bound.
type Budget struct {
	Tokens int64
	Time   time.Duration
}

// Timeouts are the Provider's deadlines. Zero means none.
type Timeouts struct{ Queue, TurnStart, Silence, Interaction, IdleSession time.Duration }

// Push says where the work goes after a completed turn.
type Push struct{ Branch, Message string }
