package main

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/bridges/replay/recording"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
)

func acceptsInput(line recording.Line) bool {
	return slices.ContainsFunc(line.Deltas, func(d recording.Delta) bool { return d.Kind == string(protocol.KindInputAccepted) })
}

// play sends a segment with live ids, and waits for the answer to each request in it. It returns
// false if it was stopped while waiting.
func (p *player) play(ctx context.Context, segment recording.Segment, clientRequestID string) bool {
	for _, line := range segment.Lines {
		var err error
		switch {
		case line.Deltas != nil:
			err = p.sendDeltas(line.Deltas, clientRequestID)
		case line.IsRequest:
			err = p.ask(ctx, line)
			if ctx.Err() != nil {
				return false
			}
		default:
			err = p.notify(line)
		}
		if err != nil {
			p.Emit(kit.Warning("The replay of "+line.Method+" went wrong", err.Error()))
		}
	}
	return true
}

// playWithoutWaiting leaves out the segment's requests, since a response is due.
func (p *player) playWithoutWaiting(ctx context.Context, segment recording.Segment) {
	segment.Lines = slices.DeleteFunc(slices.Clone(segment.Lines), func(line recording.Line) bool { return line.IsRequest })
	p.play(ctx, segment, "")
}

func (p *player) sendDeltas(deltas []recording.Delta, clientRequestID string) error {
	params := struct {
		ThreadID string           `json:"threadId"`
		Deltas   []jsontext.Value `json:"deltas"`
	}{ThreadID: p.ThreadID}
	for _, delta := range deltas {
		switch protocol.DeltaKind(delta.Kind) {
		case protocol.KindInputAccepted:
			if clientRequestID == "" {
				continue
			}
			delta.JSON = p.withLiveIDs(delta.JSON, clientRequestID)
		case protocol.KindThreadIdentity:
			delta.JSON = p.withLiveIDs(delta.JSON, "")
		}
		params.Deltas = append(params.Deltas, delta.JSON)
	}
	if len(params.Deltas) == 0 {
		return nil
	}
	return p.bridge.Notify(protocol.MethodThreadDelta, params)
}

func (p *player) notify(line recording.Line) error {
	params := p.withLiveIDs(line.Params, "")
	var identity protocol.ThreadIdentityParams
	if line.Method == protocol.MethodThreadIdentity && protocol.Unmarshal(params, &identity) == nil {
		p.Identify(identity.ProviderThreadID, true)
		return nil
	}
	return p.bridge.Notify(line.Method, params)
}

// ask sends a recorded request. It plays on whatever the answer is, but says so if a real bridge
// could not have used it.
func (p *player) ask(ctx context.Context, line recording.Line) error {
	var answer jsontext.Value
	if err := p.bridge.Call(ctx, line.Method, p.withLiveIDs(line.Params, ""), &answer); err != nil {
		return err
	}
	switch line.Method {
	case protocol.MethodToolCall:
		return protocol.DecodeParams(answer, &protocol.ToolCallResult{})
	case protocol.MethodInteractionRequest:
		var request protocol.InteractionParams
		var resolution protocol.Resolution
		if err := protocol.Unmarshal(line.Params, &request); err != nil {
			return err
		}
		if err := protocol.DecodeParams(answer, &resolution); err != nil {
			return err
		}
		return request.Payload.CheckResolution(resolution)
	}
	return nil
}

// withLiveIDs replaces the recorded ids among an object's members. It goes by key, because some
// bridges use the thread's id as the provider's too.
func (p *player) withLiveIDs(object jsontext.Value, clientRequestID string) jsontext.Value {
	var members map[string]jsontext.Value
	if protocol.Unmarshal(object, &members) != nil {
		return object
	}
	for key, value := range members {
		var recorded string
		if value.Kind() != '"' || protocol.Unmarshal(value, &recorded) != nil {
			continue
		}
		switch key {
		case "threadId":
			members[key] = protocol.StringID(p.ThreadID)
		case "providerThreadId":
			members[key] = protocol.StringID(p.memory.liveID(recorded, p.ThreadID))
		case "clientRequestId":
			members[key] = protocol.StringID(clientRequestID)
		}
	}
	live, _ := protocol.Marshal(members) // They were decoded just now.
	return live
}
