package conformance

import (
	"cmp"
	"fmt"
	"path/filepath"

	"bobbin.dev/bobbin/assembler"
	"bobbin.dev/bobbin/protocol"
)

// thread drives one thread, through all of its sessions.
type thread struct {
	protocol.Ref
	bridge *bridge
	// constructed is the id that the last construction returned, and live is whether it still runs.
	constructed string
	live        bool
	history
}

// newThread registers a thread. Call it before building the session, since notifications may precede the
// response.
func (b *bridge) newThread() *thread {
	t := &thread{bridge: b, Ref: protocol.Ref{ThreadID: fmt.Sprintf("thr_conformance_%d", len(b.threads)+1)}}
	t.announced = map[string]bool{}
	t.ids = map[string]int{}
	t.assembler = assembler.NewThread(assembler.Config{ThreadID: t.ThreadID, SeparateText: true, DropRefused: t.refused})
	b.threads[t.ThreadID] = t
	return t
}

func (b *bridge) workspace() string { return filepath.Join(b.dir, "workspace") }

func (t *thread) build() protocol.Build {
	return protocol.Build{
		ThreadID: t.ThreadID, Cwd: t.bridge.workspace(), Options: t.bridge.cfg.Options, InstructionMode: protocol.InstructionsAppend,
	}
}

func (t *thread) construct(method string, params any) error {
	t.session++
	var identity protocol.Identity
	if err := t.bridge.request(method, params, &identity); err != nil {
		return err
	}
	if identity.ProviderThreadID == "" {
		return fmt.Errorf("the result of %s has no providerThreadId", method)
	}
	t.ProviderThreadID = identity.ProviderThreadID
	t.constructed = identity.ProviderThreadID
	t.live = true
	return nil
}

func (t *thread) start() error {
	return t.construct(protocol.MethodThreadStart, protocol.ThreadStartParams{Build: t.build()})
}

func (t *thread) resume() error {
	return t.construct(protocol.MethodThreadResume, protocol.ThreadResumeParams{Build: t.build(), ProviderThreadID: t.ProviderThreadID})
}

func (t *thread) fork(source *thread) error {
	return t.construct(protocol.MethodThreadFork, protocol.ThreadForkParams{Build: t.build(), SourceProviderThreadID: source.ProviderThreadID})
}

func (t *thread) awaitAnnouncement() error {
	return t.bridge.await(fmt.Sprintf("thread/identity or thread.identity with the id %q", t.constructed),
		func() bool { return t.announced[t.constructed] })
}

// wireTurnID returns the bridge's own id for the active turn, or "" if it gave none.
func (t *thread) wireTurnID() string {
	id, _ := t.assembler.ProviderTurnID(t.active)
	return cmp.Or(id, t.active)
}

// stop interrupts the active turn, or else releases the session.
func (t *thread) stop() error {
	t.live = false
	return t.bridge.request(protocol.MethodThreadStop, protocol.NewThreadStopParams(t.Ref, t.wireTurnID()), nil)
}

func (t *thread) turnParams(input []protocol.Input) protocol.TurnStartParams {
	id := protocol.ClientRequestID(uint64(t.bridge.lastID))
	return protocol.TurnStartParams{Ref: t.Ref, Input: input, ClientRequestID: id, Options: t.bridge.cfg.Options}
}

// open starts a turn, which may be over by the time that it returns.
func (t *thread) open(input []protocol.Input) error {
	before := t.rootTurns
	t.repeated = nil
	if err := t.bridge.request(protocol.MethodTurnStart, t.turnParams(input), nil); err != nil {
		return err
	}
	// A turn with a used id never starts.
	err := t.bridge.await("the turn to start", func() bool { return t.rootTurns > before || t.repeated != nil })
	if t.rootTurns > before {
		return nil
	}
	return cmp.Or(err, t.repeated)
}

func (t *thread) awaitIdle() error {
	return t.bridge.await("the turn to complete", func() bool { return t.active == "" })
}

// settle runs a turn to its end, whatever that is.
func (t *thread) settle(prompt string) error {
	if err := t.open(protocol.TextInput(prompt)); err != nil {
		return err
	}
	return t.awaitIdle()
}

// run runs the usual prompt, which must succeed.
func (t *thread) run() error {
	if err := t.settle(t.bridge.cfg.Prompt); err != nil || t.outcome.Status == protocol.StatusCompleted {
		return err
	}
	if t.outcome.Error != nil {
		return fmt.Errorf("the turn ended as %s: %s", t.outcome.Status, t.outcome.Error.Message)
	}
	return fmt.Errorf("the turn ended as %s", t.outcome.Status)
}
