package kit

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
)

// Session speaks to the runtime for one thread. It is safe for concurrent use.
type Session struct {
	ThreadID string

	bridge           *Bridge
	deltaPrefix      []byte
	providerThreadID atomic.Value
}

// Session returns a session for a thread. It sends nothing until Begin.
func (b *Bridge) Session(threadID string) *Session {
	prefix := protocol.AppendJSONString([]byte(`{"jsonrpc":"2.0","method":"thread/delta","params":{"threadId":`), threadID)
	return &Session{ThreadID: threadID, bridge: b, deltaPrefix: append(prefix, `,"deltas":[`...)}
}

// Begin sends what must follow every start, resume, fork or rebuild: the identity, then
// session.reset. It returns the request's result.
func (s *Session) Begin(providerThreadID string, restorable bool) protocol.Identity {
	identity := s.Identify(providerThreadID, restorable)
	s.Emit(protocol.Delta{Kind: protocol.KindSessionReset})
	return identity
}

// Identify announces the session's durable handle, which may change during its life.
func (s *Session) Identify(providerThreadID string, restorable bool) protocol.Identity {
	s.providerThreadID.Store(providerThreadID)
	s.notify(protocol.MethodThreadIdentity, protocol.ThreadIdentityParams{
		Ref: protocol.Ref{ThreadID: s.ThreadID, ProviderThreadID: providerThreadID}, SessionRestorable: &restorable,
	})
	return protocol.Identity{ProviderThreadID: providerThreadID, SessionRestorable: &restorable}
}

// ProviderThreadID is the handle last announced.
func (s *Session) ProviderThreadID() string {
	id, _ := s.providerThreadID.Load().(string)
	return id
}

// Replaced says that the session was rebuilt. Call it after Begin.
func (s *Session) Replaced(reason string, contextLost bool) {
	s.notify(protocol.MethodSessionReplaced, protocol.SessionReplacedParams{
		ThreadID: s.ThreadID, ProviderThreadID: protocol.NullString(s.ProviderThreadID()), Reason: reason, ContextLost: contextLost,
	})
}

// Recover sends a hint that no request caused.
func (s *Session) Recover(hint protocol.Hint) {
	s.notify(protocol.MethodProviderRecovery, protocol.ProviderRecoveryParams{Hint: hint, ThreadID: s.ThreadID})
}

func (s *Session) notify(method string, params any) {
	if err := s.bridge.Notify(method, params); err != nil {
		s.Emit(notSent(err))
	}
}

const deltaSuffix = "]}}\n"

// An encoder has its own copy of a delta, which spares each caller's a move to the heap.
type encoder struct {
	delta protocol.Delta
	line  []byte
}

var encoders = sync.Pool{New: func() any { return &encoder{} }}

// Emit sends deltas as one notification, and blocks while the runtime is far behind. A delta that is
// invalid or too large becomes a visible warning, and the others are still sent.
func (s *Session) Emit(deltas ...protocol.Delta) {
	if len(deltas) == 0 {
		return
	}
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	line := append(e.line[:0], s.deltaPrefix...)
	for i := range deltas {
		e.delta = deltas[i]
		longer, err := e.delta.AppendJSON(line)
		if err == nil && len(longer)+len(deltaSuffix) > protocol.MaxLineBytes {
			if i > 0 {
				s.Emit(deltas[:i]...)
				s.Emit(deltas[i:]...)
				return
			}
			err = fmt.Errorf("%s: %w", deltas[i].Kind, protocol.ErrLineTooLong)
		}
		if err != nil {
			warning := notSent(err)
			longer, _ = warning.AppendJSON(line) // A warning always encodes.
		}
		line = append(longer, ',')
	}
	e.line = append(line[:len(line)-1], deltaSuffix...)
	s.bridge.out.write(e.line)
}

func notSent(err error) protocol.Delta {
	return Warning("The bridge could not send part of its output", err.Error())
}

func (s *Session) origin(providerTurnID string) protocol.Origin {
	return protocol.Origin{ProviderThreadID: s.ProviderThreadID(), ThreadID: s.ThreadID, TurnID: protocol.NullString(providerTurnID)}
}

// Ask sends an interaction and waits for a resolution that fits it. An empty providerTurnID means
// the active turn. Treat an error as a refusal.
func (s *Session) Ask(ctx context.Context, providerTurnID string, payload protocol.InteractionPayload) (protocol.Resolution, error) {
	var resolution protocol.Resolution
	params := protocol.InteractionParams{Origin: s.origin(providerTurnID), Payload: payload}
	if err := params.Validate(); err != nil {
		return protocol.Resolution{}, err
	}
	if err := s.bridge.Call(ctx, protocol.MethodInteractionRequest, params, &resolution); err != nil {
		return protocol.Resolution{}, err
	}
	if err := payload.CheckResolution(resolution); err != nil {
		return protocol.Resolution{}, fmt.Errorf("the runtime's answer does not fit the request: %w", err)
	}
	return resolution, nil
}

// CallTool calls one of the thread's dynamic tools.
func (s *Session) CallTool(ctx context.Context, providerTurnID, callID, tool string, arguments jsontext.Value) (protocol.ToolCallResult, error) {
	if len(arguments) == 0 {
		arguments = jsontext.Value("{}")
	}
	var result protocol.ToolCallResult
	params := protocol.ToolCallParams{Origin: s.origin(providerTurnID), CallID: callID, Tool: tool, Arguments: arguments}
	err := s.bridge.Call(ctx, protocol.MethodToolCall, params, &result)
	return result, err
}

// Threads holds a bridge's state for each live thread. The zero value is ready for concurrent use.
type Threads[T any] struct {
	states sync.Map
}

// Put sets a thread's state, and returns the state that it replaces, or nil.
func (t *Threads[T]) Put(threadID string, state *T) *T {
	old, _ := t.states.Swap(threadID, state)
	state, _ = old.(*T)
	return state
}

// Get returns a thread's state, or the error to answer with.
func (t *Threads[T]) Get(threadID string) (*T, error) {
	if state, ok := t.states.Load(threadID); ok {
		return state.(*T), nil
	}
	return nil, fmt.Errorf("thread %q has no session: start or resume it first", threadID)
}

// Remove forgets a thread, and returns its state, or nil.
func (t *Threads[T]) Remove(threadID string) *T {
	old, _ := t.states.LoadAndDelete(threadID)
	state, _ := old.(*T)
	return state
}

// All yields every live thread's state.
func (t *Threads[T]) All(yield func(*T) bool) {
	t.states.Range(func(_, state any) bool { return yield(state.(*T)) })
}
