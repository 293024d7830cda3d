package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
)

// These are shorter than the runtime's, so that it hears the cause rather than nothing.
const (
	openTimeout      = 100 * time.Second
	requestTimeout   = 25 * time.Second
	interruptTimeout = 5 * time.Second
)

// Host is a bridge for one Dialect. Further methods can be added to it with kit.Handle.
type Host struct {
	*kit.Bridge

	dialect Dialect
	threads kit.Threads[Thread]
	skills  []protocol.SkillRoot
	// latest are the options of the latest session, or else of the first probe, for requests that have none.
	latest atomic.Pointer[protocol.Options]
}

// NewHost returns a bridge that is ready to serve.
func NewHost(d Dialect) *Host {
	d.Capabilities.Skills.Configure = true
	h := &Host{Bridge: kit.New(d.Capabilities), dialect: d}
	kit.Handle(h.Bridge, protocol.MethodSkillsConfigure, func(_ context.Context, p protocol.SkillsConfigureParams) (kit.OK, error) {
		h.skills = p.Roots
		return kit.OK{}, nil
	})
	kit.Handle(h.Bridge, protocol.MethodThreadStart, func(ctx context.Context, p protocol.ThreadStartParams) (protocol.Identity, error) {
		return h.construct(ctx, p.Build, Source{})
	})
	kit.Handle(h.Bridge, protocol.MethodThreadResume, func(ctx context.Context, p protocol.ThreadResumeParams) (protocol.Identity, error) {
		return h.construct(ctx, p.Build, Source{ID: p.ProviderThreadID})
	})
	kit.Handle(h.Bridge, protocol.MethodThreadFork, h.fork)
	kit.Handle(h.Bridge, protocol.MethodThreadStop, h.stop)
	kit.Handle(h.Bridge, protocol.MethodThreadDiscard, h.discard)
	kit.Handle(h.Bridge, protocol.MethodTurnStart, h.startTurn)
	kit.Handle(h.Bridge, protocol.MethodTurnSteer, h.steer)
	kit.Handle(h.Bridge, protocol.MethodModelList, h.listModels)
	kit.Handle(h.Bridge, protocol.MethodProviderHealth, h.health)
	kit.Handle(h.Bridge, protocol.MethodProviderUsage, h.accountUsage)
	kit.Handle(h.Bridge, protocol.MethodInstallationStatus, h.installationStatus)
	kit.Handle(h.Bridge, protocol.MethodInstallationRun, h.installationRun)
	return h
}

// Conversation returns a thread's open session, or nil.
func (h *Host) Conversation(threadID string) Conversation {
	if t, err := h.threads.Get(threadID); err == nil && !t.child.Exited() {
		return t.conversation
	}
	return nil
}

// Close ends a thread's session, if it has one.
func (h *Host) Close(threadID string) { h.threads.Remove(threadID).stop() }

func (h *Host) fork(ctx context.Context, p protocol.ThreadForkParams) (protocol.Identity, error) {
	if p.SourceProviderCheckpointID != "" && h.dialect.Capabilities.Fork != protocol.ForkCheckpoint {
		return protocol.Identity{}, protocol.Errorf(protocol.CodeForkCheckpointUnsupported, "this agent can fork only from its latest turn")
	}
	return h.construct(ctx, p.Build, Source{ID: p.SourceProviderThreadID, Fork: true, Checkpoint: p.SourceProviderCheckpointID})
}

func (h *Host) construct(ctx context.Context, build protocol.Build, source Source) (protocol.Identity, error) {
	h.Close(build.ThreadID)
	t, err := h.open(ctx, build, source)
	if err != nil {
		return protocol.Identity{}, err
	}
	return protocol.Identity{ProviderThreadID: t.ID, SessionRestorable: new(t.Restorable)}, nil
}

func (h *Host) open(ctx context.Context, build protocol.Build, source Source) (*Thread, error) {
	program, err := h.dialect.Program(build.Options.ProviderOptions)
	if err != nil {
		return nil, err
	}
	t, err := newThread(ctx, h.Session(build.ThreadID), program, build)
	if err != nil {
		return nil, err
	}
	t.skills = h.skills
	t.cost.before = loadCost(source.ID)
	t.moved = source.Fork
	t.given = t.SkillRoots()
	openCtx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	t.conversation, err = h.dialect.Open(openCtx, t, source)
	if err != nil {
		t.release()
		return nil, fmt.Errorf("%s: %w", program.Name, err)
	}
	h.latest.Store(&build.Options)
	t.begin()
	t.supervisor = h.Go(ctx, t.supervise)
	h.threads.Put(build.ThreadID, t)
	return t, nil
}

func (h *Host) stop(_ context.Context, p protocol.ThreadStopParams) (protocol.ThreadStopResult, error) {
	h.Close(p.ThreadID)
	return protocol.ThreadStopResult{}, nil
}

func (h *Host) discard(_ context.Context, ref protocol.Ref) (kit.OK, error) {
	h.Close(ref.ThreadID)
	forgetCost(ref.ProviderThreadID)
	if h.dialect.Discard == nil {
		return kit.OK{}, nil
	}
	return kit.OK{}, h.dialect.Discard(ref.ProviderThreadID)
}

func (h *Host) startTurn(ctx context.Context, p protocol.TurnStartParams) (kit.OK, error) {
	t, err := h.threads.Get(p.ThreadID)
	if err != nil {
		return kit.OK{}, err
	}
	// The agent may have woken by itself just as the runtime sent this.
	if t.unprompted() && !protocol.IsCompact(p.Input) && p.Options.PromptMode == "" && h.join(ctx, t, p) == nil {
		return kit.OK{}, nil
	}
	if t.Active() {
		return kit.OK{}, errors.New("a turn is already running")
	}
	t, err = h.refresh(ctx, t, p.Options)
	if err != nil {
		return kit.OK{}, err
	}
	prompt, err := t.readPrompt(p.Input)
	if err != nil {
		return kit.OK{}, err
	}
	t.beginPrompted(p)
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	switch {
	case protocol.IsCompact(p.Input):
		err = t.conversation.Compact(ctx)
	case prompt.Text == "" && len(prompt.Images) == 0:
		t.End(protocol.StatusCompleted, "")
	default:
		err = t.conversation.Prompt(ctx, prompt, p.Options)
		if err == nil && t.RestorableOncePrompted && !t.Restorable {
			t.Restorable = true
			t.session.Identify(t.ID, true)
		}
	}
	if err != nil {
		t.Fail(Failure{Message: err.Error()})
	}
	return kit.OK{}, nil
}

// refresh reopens a session whose child has died, or was started with other options.
func (h *Host) refresh(ctx context.Context, old *Thread, options protocol.Options) (*Thread, error) {
	build := old.Build
	build.Options = options
	build.Options.Instructions = old.Options.Instructions // They are fixed when a session is built.
	if len(options.EnvVars) == 0 {
		build.Options.EnvVars = old.Options.EnvVars
	}
	reason := "the agent's settings changed"
	if old.child.Exited() {
		reason = "the agent had exited"
	} else if bytes.Equal(h.fixedAtStart(old.Options), h.fixedAtStart(build.Options)) {
		return old, nil
	}
	old.stop()
	var source Source
	if old.Restorable {
		source.ID = old.ID
	}
	lost := !old.Restorable && !old.RestorableOncePrompted
	t, err := h.open(ctx, build, source)
	if refusal, ok := errors.AsType[*protocol.Error](err); ok && refusal.Code == protocol.CodeSessionNotRestorable {
		lost = true
		t, err = h.open(ctx, build, Source{})
	}
	if err == nil {
		t.session.Replaced(reason, lost)
	}
	return t, err
}

func (h *Host) fixedAtStart(o protocol.Options) []byte {
	fixed := []any{o.EnvVars, o.ProviderOptions}
	if h.dialect.FixedAtStart != nil {
		fixed = append(fixed, h.dialect.FixedAtStart(o))
	}
	return Encode(fixed)
}
