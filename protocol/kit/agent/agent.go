// Package agent is the part of the kit for bridges that drive an agent program, one child process
// for each thread. It answers the runtime, supervises the children and keeps each turn well formed.
// A bridge supplies a Dialect, which starts the program and translates what it says.
//
// Every approval goes to the runtime, which applies the permission mode. So a Dialect's duty is to
// make its agent ask.
package agent

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"bobbin.dev/bobbin/protocol"
)

// Object is a JSON object for an agent.
type Object = map[string]any

// Dialect is what is particular to one kind of agent.
type Dialect struct {
	// Capabilities need not mention skills or approvals, which are the same for all.
	Capabilities protocol.Capabilities
	// Program finds the agent in a request's provider options.
	Program func(options map[string]jsontext.Value) (Program, error)
	// Open starts the child with Thread.Start, builds a session in it, and sets Thread.ID.
	Open func(context.Context, *Thread, Source) (Conversation, error)
	// Models lists the models. Its Thread has a scratch home, and is not a session. An entry whose Model
	// is the ID of another is an alias, which can be chosen and is not shown.
	Models func(context.Context, *Thread) (protocol.Models, error)
	// Usage, if set, reads a subscription's allowance, or gives nil for an account with none. Its Thread
	// has the real home, where the login is, and is not a session.
	Usage func(context.Context, *Thread) (*protocol.AccountUsage, error)
	// ReportsSteers says that the Conversation calls Thread.SteerRead. Otherwise a steer counts as read
	// once the agent has it.
	ReportsSteers bool
	// Discard, if set, deletes a stored session.
	Discard func(id string) error
	// FixedAtStart, if set, picks the options that Open applies and Prompt cannot. A turn that changes
	// them reopens the session, as does one that changes the variables or the provider options.
	FixedAtStart func(protocol.Options) any
}

// Source is the history that a session starts with. The zero value is none.
type Source struct {
	// ID is the session to resume, or to copy if Fork is set.
	ID   string
	Fork bool
	// Checkpoint is where the copy ends. Empty means all of it.
	Checkpoint string
}

// Conversation is an open session. Its methods are called one at a time, during a turn, and return
// once the agent has the request. The turn lasts until Thread.End, Answered or Fail.
type Conversation interface {
	Prompt(context.Context, Prompt, protocol.Options) error
	// Steer returns kit.NoActiveTurn if the agent had already finished.
	Steer(context.Context, Prompt) error
	Compact(context.Context) error
	Interrupt(context.Context) error
}

// NotRestorable is the error for a session that the agent no longer has.
func NotRestorable(id string, cause error) error {
	return protocol.Errorf(protocol.CodeSessionNotRestorable, "session %s cannot be restored: %v", id, cause)
}

// Decode reads what it can of an agent's message. Fields of the wrong type stay empty, since agents
// change their messages more often than bridges are built.
func Decode[T any](raw []byte) (value T) {
	_ = json.Unmarshal(raw, &value, lenient)
	return value
}

var lenient = json.JoinOptions(jsonv1.ReportErrorsWithLegacySemantics(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Encode is for values that always encode: strings, numbers, and lists and objects of them.
func Encode(value any) jsontext.Value {
	raw, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return raw
}
