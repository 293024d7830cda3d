// Package kittest plays the runtime in a bridge's tests.
package kittest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
)

const responseTimeout = time.Minute

// Runtime is connected to a bridge in the same process, and keeps all that the bridge says.
type Runtime struct {
	// Options go with every Start, Resume and Prompt.
	Options protocol.Options

	stdin  *io.PipeWriter
	served chan error
	lastID atomic.Int64

	mu       sync.Mutex
	messages []protocol.Message
	waiting  map[int64]chan protocol.Message
}

// Connect serves the bridge until Close.
func Connect(b *kit.Bridge) *Runtime {
	in, stdin := io.Pipe()
	stdout, out := io.Pipe()
	r := &Runtime{stdin: stdin, served: make(chan error, 1), waiting: map[int64]chan protocol.Message{}}
	r.Options, _ = protocol.NewOptions(protocol.PermissionAcceptEdits, protocol.EscalationAsk) // A legal policy.
	go func() { out.CloseWithError(b.Serve(context.Background(), in, out)) }()
	go func() { r.served <- r.read(stdout) }()
	return r
}

func (r *Runtime) read(stdout io.Reader) error {
	for lines := protocol.NewLineReader(stdout); ; {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		m, parseErr := protocol.ParseMessage(line)
		err = errors.Join(err, parseErr)
		if err != nil {
			return err
		}
		r.mu.Lock()
		r.messages = append(r.messages, m)
		if id, _ := m.IntID(); m.IsResponse() && r.waiting[id] != nil {
			r.waiting[id] <- m
			delete(r.waiting, id)
		}
		r.mu.Unlock()
	}
}

// Close ends the bridge's input, and waits for the end of its output.
func (r *Runtime) Close() error { return errors.Join(r.stdin.Close(), <-r.served) }

// Send writes a line as it is.
func (r *Runtime) Send(line []byte) error {
	_, err := r.stdin.Write(line)
	return err
}

// Request waits for the response, and decodes it into result unless that is nil. A refusal is a
// *protocol.Error.
func (r *Runtime) Request(method string, params, result any) error {
	id := r.lastID.Add(1)
	response := make(chan protocol.Message, 1)
	r.mu.Lock()
	r.waiting[id] = response
	r.mu.Unlock()
	line, err := protocol.EncodeRequest(protocol.IntID(id), method, params)
	err = errors.Join(err, r.Send(line))
	if err != nil {
		return err
	}
	select {
	case m := <-response:
		if m.Error != nil {
			return m.Error
		}
		if result == nil {
			return nil
		}
		return protocol.DecodeParams(m.Result, result)
	case <-time.After(responseTimeout):
		return fmt.Errorf("no response to %s", method)
	}
}

// Answer responds to one of the bridge's requests.
func (r *Runtime) Answer(request protocol.Message, result any) error {
	line, err := protocol.EncodeResult(request.ID, result)
	return errors.Join(err, r.Send(line))
}

// Messages returns what the bridge has sent with a method. For "" that is its responses.
func (r *Runtime) Messages(method string) []protocol.Message {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.messages), func(m protocol.Message) bool { return m.Method != method })
}

// Deltas returns a thread's deltas so far: those of the given kinds, or all. An invalid one is an error.
func (r *Runtime) Deltas(threadID string, kinds ...protocol.DeltaKind) ([]protocol.Delta, error) {
	var deltas []protocol.Delta
	for _, m := range r.Messages(protocol.MethodThreadDelta) {
		var params protocol.DeltaParams
		if err := protocol.Unmarshal(m.Params, &params); err != nil {
			return nil, err
		}
		for _, d := range params.Deltas {
			if params.ThreadID == threadID && (len(kinds) == 0 || slices.Contains(kinds, d.Kind)) {
				deltas = append(deltas, d)
			}
		}
	}
	return deltas, nil
}

func (r *Runtime) build(threadID, cwd string) protocol.Build {
	return protocol.Build{ThreadID: threadID, Cwd: cwd, Options: r.Options, InstructionMode: protocol.InstructionsAppend}
}

// Start sends thread/start.
func (r *Runtime) Start(threadID, cwd string) (protocol.Ref, error) {
	return r.construct(protocol.MethodThreadStart, threadID, protocol.ThreadStartParams{Build: r.build(threadID, cwd)})
}

// Resume sends thread/resume.
func (r *Runtime) Resume(ref protocol.Ref, cwd string) (protocol.Ref, error) {
	params := protocol.ThreadResumeParams{Build: r.build(ref.ThreadID, cwd), ProviderThreadID: ref.ProviderThreadID}
	return r.construct(protocol.MethodThreadResume, ref.ThreadID, params)
}

func (r *Runtime) construct(method, threadID string, params any) (protocol.Ref, error) {
	var identity protocol.Identity
	if err := r.Request(method, params, &identity); err != nil {
		return protocol.Ref{}, err
	}
	return protocol.Ref{ThreadID: threadID, ProviderThreadID: identity.ProviderThreadID}, nil
}

func (r *Runtime) sendInput(method, clientRequestID string, params any) (string, error) {
	if err := r.Request(method, params, nil); err != nil {
		return "", err
	}
	return clientRequestID, nil
}

func (r *Runtime) turn(ref protocol.Ref, text string) protocol.TurnStartParams {
	id := protocol.ClientRequestID(uint64(r.lastID.Add(1)))
	return protocol.TurnStartParams{Ref: ref, Input: protocol.TextInput(text), ClientRequestID: id, Options: r.Options}
}

// Prompt sends turn/start, and returns its clientRequestId.
func (r *Runtime) Prompt(ref protocol.Ref, text string) (string, error) {
	params := r.turn(ref, text)
	return r.sendInput(protocol.MethodTurnStart, params.ClientRequestID, params)
}

// Steer sends turn/steer, and returns its clientRequestId.
func (r *Runtime) Steer(ref protocol.Ref, turnID, text string) (string, error) {
	params := protocol.TurnSteerParams{TurnStartParams: r.turn(ref, text), ExpectedTurnID: turnID}
	return r.sendInput(protocol.MethodTurnSteer, params.ClientRequestID, params)
}

// Stop interrupts a turn, or releases the session if turnID is empty.
func (r *Runtime) Stop(ref protocol.Ref, turnID string) error {
	return r.Request(protocol.MethodThreadStop, protocol.NewThreadStopParams(ref, turnID), nil)
}
