package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/assembler"
	"bobbin.dev/bobbin/assembler/ingest"
	"bobbin.dev/bobbin/protocol"
)

// quietTime is how long the bridge is watched for something that it must not send.
const quietTime = 150 * time.Millisecond

var errTimeout = errors.New("timed out")

// bridge is the runtime's side of the conversation. It takes in output only while it waits, and one
// line at a time, so when a response arrives its state is exactly what preceded that response.
type bridge struct {
	ctx     context.Context
	cfg     Config
	dir     string
	process *process
	// ended is set once the bridge takes no more requests, and says why.
	ended error

	capabilities protocol.Capabilities
	lastID       int64
	// responses has a key for each id that is watched, and a value once it is answered.
	responses map[string]*protocol.Message

	decoder assembler.Decoder
	icons   ingest.Checker
	threads map[string]*thread
	faults  faults
}

func connect(ctx context.Context, cfg Config, dir string) (*bridge, error) {
	icons, err := ingest.New(ingest.Plugin{ID: cfg.PluginID, Icons: cfg.Icons})
	if err != nil {
		return nil, err
	}
	b := &bridge{ctx: ctx, cfg: cfg, dir: dir, icons: icons, responses: map[string]*protocol.Message{}, threads: map[string]*thread{}}
	if err := os.Mkdir(b.workspace(), 0o700); err != nil {
		return nil, err
	}
	b.process, err = startProcess(cfg, dir)
	return b, err
}

// await processes the bridge's output until done returns true. what names the wait in an error.
func (b *bridge) await(what string, done func() bool) error {
	err := b.readUntil(b.cfg.Wait, done)
	if errors.Is(err, errTimeout) {
		return fmt.Errorf("%w after %s waiting for %s", err, b.cfg.Wait, what)
	}
	return err
}

// watch reports whether something happens within quietTime.
func (b *bridge) watch(happened func() bool) bool { return b.readUntil(quietTime, happened) == nil }

func (b *bridge) readUntil(limit time.Duration, done func() bool) error {
	deadline := time.After(limit)
	for !done() {
		if b.ended != nil {
			return b.ended
		}
		select {
		case line, open := <-b.process.out:
			if open {
				b.take(line)
			} else {
				b.ended = b.process.exitError()
			}
		case <-b.ctx.Done():
			b.ended = context.Cause(b.ctx)
		case <-deadline:
			return errTimeout
		}
	}
	return nil
}

// request decodes the response into result, unless that is nil. A refusal wraps a *protocol.Error.
func (b *bridge) request(method string, params, result any) error {
	b.lastID++
	id := protocol.IntID(b.lastID)
	line, err := protocol.EncodeRequest(id, method, params)
	if err != nil {
		return fmt.Errorf("encoding %s: %w", method, err)
	}
	answered := b.expect(id)
	b.process.send(line)
	if err := b.await("the answer to "+method, answered); err != nil {
		return err
	}
	switch response := b.responses[string(id)]; {
	case response.Error != nil:
		return fmt.Errorf("%s was refused with %d: %w", method, response.Error.Code, response.Error)
	case result != nil:
		if err := protocol.Unmarshal(response.Result, result); err != nil {
			return fmt.Errorf("the result of %s is malformed: %w", method, err)
		}
	}
	return nil
}

// expect starts watching for a response with this id, and returns a function that reports whether it came.
func (b *bridge) expect(id jsontext.Value) (answered func() bool) {
	b.responses[string(id)] = nil
	return func() bool { return b.responses[string(id)] != nil }
}

func (b *bridge) initialize() error {
	var result protocol.InitializeResult
	if err := b.request(protocol.MethodInitialize, protocol.NewInitializeParams("bobbin-conformance", "1"), &result); err != nil {
		return err
	}
	c := result.Capabilities
	b.capabilities = c
	return cmp.Or(result.Check(),
		oneOf("fork", c.Fork, protocol.ForkNone, protocol.ForkTip, protocol.ForkCheckpoint),
		oneOf("approvalEnforcedBy", c.ApprovalEnforcedBy, protocol.EnforcedByRuntime, protocol.EnforcedByProvider),
		oneOf("steerMode", c.SteerMode, protocol.SteerInject, protocol.SteerQueue))
}

func oneOf(capability, value string, allowed ...string) error {
	if !slices.Contains(allowed, value) {
		return fmt.Errorf("capabilities.%s is %q, and must be one of %q", capability, value, allowed)
	}
	return nil
}

// take skips what a runtime skips: other lines, and the news of threads that it does not host.
func (b *bridge) take(line []byte) {
	if threadID, deltas, ok := b.decoder.Decode(line); ok {
		if t := b.threads[threadID]; t != nil {
			t.fold(deltas)
		}
		return
	}
	switch m, err := protocol.ParseMessage(line); {
	case err != nil:
	case m.IsResponse():
		if earlier, watched := b.responses[string(m.ID)]; watched && earlier == nil {
			b.responses[string(m.ID)] = &m
		}
	case m.Method == protocol.MethodThreadDelta:
		note(&b.faults.invalid, "thread/delta must be a notification with a threadId and deltas")
	case m.IsRequest():
		b.answer(m)
	case m.Method == protocol.MethodThreadIdentity:
		var ref protocol.Ref
		if protocol.Unmarshal(m.Params, &ref) == nil && b.threads[ref.ThreadID] != nil {
			b.threads[ref.ThreadID].announce(ref.ProviderThreadID)
		}
	}
}
