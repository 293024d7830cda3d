// Replay is a bridge that plays a real bridge's recorded output, one recorded turn for each prompt.
//
// Its provider options are:
//
//	recording      the path of a bridge.ndjson
//	recordingText  or its content
//	waitMs         how long a turn waits for a recorded steer or interrupt before it plays on without
//	               one (default 3000)
package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"bobbin.dev/bobbin/bridges/replay/recording"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
)

func main() { newBridge(kit.ReadEnv().DataDir).Main() }

type replay struct {
	bridge  *kit.Bridge
	memory  *memory
	players kit.Threads[player]
}

func newBridge(dataDir string) *kit.Bridge {
	b := kit.New(protocol.Capabilities{SessionRestore: true, SteerMode: protocol.SteerInject})
	r := &replay{bridge: b, memory: &memory{dir: dataDir, values: map[string]string{}}}
	kit.Handle(b, protocol.MethodThreadStart, func(ctx context.Context, p protocol.ThreadStartParams) (protocol.Identity, error) {
		return r.construct(ctx, p.Build, 0, "")
	})
	kit.Handle(b, protocol.MethodThreadResume, func(ctx context.Context, p protocol.ThreadResumeParams) (protocol.Identity, error) {
		return r.construct(ctx, p.Build, r.memory.position(p.ThreadID), p.ProviderThreadID)
	})
	kit.Handle(b, protocol.MethodThreadStop, r.stop)
	kit.Handle(b, protocol.MethodTurnStart, r.startTurn)
	kit.Handle(b, protocol.MethodTurnSteer, r.steer)
	kit.Handle(b, protocol.MethodModelList, func(context.Context, protocol.ModelListParams) (protocol.ModelListResult, error) {
		return protocol.ModelListResult{}, nil
	})
	kit.Handle(b, protocol.MethodProviderHealth, func(context.Context, protocol.MaintenanceParams) (protocol.HealthResult, error) {
		return protocol.HealthResult{Supported: true, Health: &protocol.Health{Status: protocol.HealthReady}}, nil
	})
	return b
}

type options struct {
	Recording     string  `json:"recording"`
	RecordingText string  `json:"recordingText"`
	WaitMs        float64 `json:"waitMs"`
}

func load(o protocol.Options) (*recording.Recording, time.Duration, error) {
	opts := options{WaitMs: 3000}
	raw, err := protocol.Marshal(o.ProviderOptions)
	err = cmp.Or(err, protocol.Unmarshal(raw, &opts))
	if err != nil {
		return nil, 0, err
	}
	var rec *recording.Recording
	switch {
	case (opts.Recording == "") == (opts.RecordingText == ""):
		err = errors.New("set either recording, the path of a bridge.ndjson, or recordingText, its content")
	case opts.Recording != "":
		rec, err = recording.Load(opts.Recording)
	default:
		rec, err = recording.Parse([]byte(opts.RecordingText))
	}
	return rec, time.Duration(opts.WaitMs * float64(time.Millisecond)), err
}

func (r *replay) construct(ctx context.Context, build protocol.Build, position int, resumedID string) (protocol.Identity, error) {
	rec, patience, err := load(build.Options)
	if err != nil {
		return protocol.Identity{}, protocol.Errorf(protocol.CodeInvalidParams, "providerOptions: %v", err)
	}
	if rec.Refusal != nil {
		return protocol.Identity{}, rec.Refusal
	}
	p := &player{
		Session: r.bridge.Session(build.ThreadID), bridge: r.bridge, memory: r.memory,
		segments: rec.Segments, next: min(position, len(rec.Segments)), patience: patience,
	}
	if old := r.players.Put(build.ThreadID, p); old != nil {
		old.turn.Stop()
	}
	return p.construct(ctx, resumedID), nil
}

func (r *replay) stop(ctx context.Context, params protocol.ThreadStopParams) (protocol.ThreadStopResult, error) {
	if p := r.players.Remove(params.ThreadID); p != nil {
		p.stop(ctx)
	}
	return protocol.ThreadStopResult{}, nil
}

func (r *replay) startTurn(ctx context.Context, params protocol.TurnStartParams) (kit.OK, error) {
	p, err := r.players.Get(params.ThreadID)
	if err != nil {
		return kit.OK{}, err
	}
	if p.steer(params.ClientRequestID) {
		return kit.OK{}, nil
	}
	return kit.OK{}, p.startTurn(ctx, params.ClientRequestID)
}

func (r *replay) steer(_ context.Context, params protocol.TurnSteerParams) (kit.OK, error) {
	p, err := r.players.Get(params.ThreadID)
	if err == nil && !p.steer(params.ClientRequestID) {
		err = kit.NoActiveTurn()
	}
	return kit.OK{}, err
}
