// Echo is the smallest complete bridge. Its agent answers each prompt with the prompt, word by word.
//
// The provider option delayMs is a pause before each word.
package main

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
)

func main() { newBridge().Main() }

type echo struct {
	bridge  *kit.Bridge
	threads kit.Threads[thread]
}

type thread struct {
	*kit.Session
	turn   *kit.Task
	active atomic.Bool
	meter  kit.Meter
}

func newBridge() *kit.Bridge {
	b := kit.New(protocol.Capabilities{SessionRestore: true})
	e := &echo{bridge: b}
	kit.Handle(b, protocol.MethodThreadStart, e.start)
	kit.Handle(b, protocol.MethodThreadResume, e.resume)
	kit.Handle(b, protocol.MethodThreadStop, e.stop)
	kit.Handle(b, protocol.MethodTurnStart, e.startTurn)
	kit.Handle(b, protocol.MethodTurnSteer, steer)
	kit.Handle(b, protocol.MethodModelList, listModels)
	kit.Handle(b, protocol.MethodProviderHealth, health)
	return b
}

func (e *echo) start(ctx context.Context, p protocol.ThreadStartParams) (protocol.Identity, error) {
	return e.resume(ctx, protocol.ThreadResumeParams{Build: p.Build, ProviderThreadID: "echo-" + p.ThreadID})
}

// resume has nothing to restore, since an echo remembers nothing.
func (e *echo) resume(_ context.Context, p protocol.ThreadResumeParams) (protocol.Identity, error) {
	t := &thread{Session: e.bridge.Session(p.ThreadID)}
	if old := e.threads.Put(p.ThreadID, t); old != nil {
		old.turn.Stop()
	}
	return t.Begin(p.ProviderThreadID, true), nil
}

// stop ends the session with either intent. A running turn is settled before the answer.
func (e *echo) stop(_ context.Context, p protocol.ThreadStopParams) (protocol.ThreadStopResult, error) {
	if t := e.threads.Remove(p.ThreadID); t != nil {
		t.turn.Stop()
	}
	return protocol.ThreadStopResult{}, nil
}

func (e *echo) startTurn(ctx context.Context, p protocol.TurnStartParams) (kit.OK, error) {
	t, err := e.threads.Get(p.ThreadID)
	if err != nil {
		return kit.OK{}, err
	}
	var delayMs float64
	if option, set := p.Options.ProviderOptions["delayMs"]; set && protocol.Unmarshal(option, &delayMs) != nil {
		return kit.OK{}, protocol.Errorf(protocol.CodeInvalidParams, "providerOptions.delayMs must be a number")
	}
	if t.active.Swap(true) {
		return kit.OK{}, errors.New("a turn is already running")
	}
	t.turn.Stop() // The last turn may still be sending its end.
	t.Emit(kit.Accepted(p.ClientRequestID), kit.TurnOpen())
	t.turn = e.bridge.Go(ctx, func(ctx context.Context) {
		t.answer(ctx, protocol.PromptText(p.Input), time.Duration(delayMs*float64(time.Millisecond)))
	})
	return kit.OK{}, nil
}

func (t *thread) answer(ctx context.Context, prompt string, delay time.Duration) {
	key := kit.Stream("answer")
	status := protocol.StatusCompleted
	var words float64
	for word := range strings.SplitAfterSeq(prompt, " ") {
		if word == "" {
			continue
		}
		if !pause(ctx, delay) {
			status = protocol.StatusInterrupted
			prompt = ""
			break
		}
		t.Emit(kit.Text(key, protocol.ChannelAgentMessage, word))
		words++
	}
	usage := t.meter.Add(protocol.Tokens{InputTokens: words, OutputTokens: words, TotalTokens: 2 * words}, 0)
	t.active.Store(false)
	t.Emit(kit.TextClose(key, protocol.ChannelAgentMessage, prompt), usage, kit.TurnEnd(status))
}

// pause reports whether the turn may go on.
func pause(ctx context.Context, delay time.Duration) bool {
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// steer calls every steer stale, so the runtime sends its input as a turn of its own.
func steer(context.Context, protocol.TurnSteerParams) (kit.OK, error) {
	return kit.OK{}, kit.NoActiveTurn()
}

func listModels(context.Context, protocol.ModelListParams) (protocol.ModelListResult, error) {
	return protocol.ModelListResult{Models: protocol.Models{{
		ID: "echo", Model: "echo", DisplayName: "Echo", Description: "Repeats the prompt.", IsDefault: true,
		DefaultReasoningEffort:    "none",
		SupportedReasoningEfforts: []protocol.ReasoningEffort{{ReasoningEffort: "none", Description: "No reasoning."}},
	}}}, nil
}

func health(context.Context, protocol.MaintenanceParams) (protocol.HealthResult, error) {
	return protocol.HealthResult{Supported: true, Health: &protocol.Health{Status: protocol.HealthReady}}, nil
}
