// Package recording reads a bridge's recorded output, and works out from that alone where the
// runtime must have acted.
package recording

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
)

// MaxBytes is the size of the largest recording that Load reads.
const MaxBytes = 256 << 20

// Action is something that the runtime does.
type Action string

// The actions, and the requests that they stand for.
const (
	Construct Action = "construct" // thread/start, thread/resume or thread/fork
	Prompt    Action = "prompt"    // turn/start
	Compact   Action = "compact"   // turn/start with protocol.CompactInput
	Steer     Action = "steer"     // turn/steer
	Interrupt Action = "interrupt" // thread/stop during a turn
	Release   Action = "release"   // thread/stop between turns
)

// StartsTurn reports whether the action is a turn/start.
func (a Action) StartsTurn() bool { return a == Prompt || a == Compact }

// DuringTurn reports whether the action needs a running turn.
func (a Action) DuringTurn() bool { return a == Steer || a == Interrupt }

// Recording is a bridge's output, cut wherever the runtime acted.
type Recording struct {
	Segments []Segment
	// Refusal is set if the bridge never built a session: it is the error that it gave.
	Refusal *protocol.Error
}

// Segment is what followed one action, without the responses.
type Segment struct {
	Action Action
	Lines  []Line
	// Identity is the result of a Construct.
	Identity protocol.Identity
}

// Line is a notification or a request of the bridge's.
type Line struct {
	Method    string
	IsRequest bool
	// Params are unset for thread/delta, which has Deltas.
	Params jsontext.Value
	Deltas []Delta
}

// Delta is a delta as it was recorded, valid or not, and the fields that name live things.
type Delta struct {
	JSON             jsontext.Value `json:"-"`
	Kind             string         `json:"kind"`
	ProviderThreadID string         `json:"providerThreadId"`
}

// Actions lists what a user must do, in order, to get the whole recording. It leaves out Construct,
// which a runtime does by itself.
func (r *Recording) Actions() []Action {
	var actions []Action
	for _, segment := range r.Segments {
		if segment.Action != Construct {
			actions = append(actions, segment.Action)
		}
	}
	return actions
}

// Load reads a file such as bridge.ndjson.
func Load(path string) (*Recording, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file: name the recording's bridge.ndjson", path)
	case info.Size() > MaxBytes:
		return nil, fmt.Errorf("%s is larger than 256 MiB", path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(text)
}

// Parse reads bridge-to-runtime lines. As a runtime does, it skips those that are not JSON-RPC.
func Parse(text []byte) (*Recording, error) {
	lines := protocol.NewLineReader(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff"))))
	c := cutter{children: map[string]bool{}, opener: none, interruption: none}
	for number := 1; ; number++ {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if m, parseErr := protocol.ParseMessage(line); err == nil && parseErr == nil {
			c.add(number, m)
		}
	}
	r := &Recording{Segments: c.segments()}
	if slices.ContainsFunc(r.Segments, func(s Segment) bool { return s.Action.StartsTurn() || s.Identity.ProviderThreadID != "" }) {
		return r, nil
	}
	r.Refusal = c.refusal
	if r.Refusal == nil {
		return nil, errors.New("the recording has no session and no turn: it must be what a bridge wrote, one JSON-RPC message a line")
	}
	return r, nil
}
