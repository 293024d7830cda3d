package kit

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
)

// OK is the result of a request whose body the runtime ignores.
type OK struct{}

// Handle registers a method's handler, before Serve. A method with none is answered -32601, and
// params that fail protocol.DecodeParams -32602. A returned *protocol.Error is sent as it is, and
// any other error as -32000.
//
// Requests for one thread are handled one at a time, in order, and others concurrently. So a
// handler must leave a turn to a Task, or the thread's stop would wait behind it. Its context
// lasts as long as the bridge.
func Handle[Params, Result any](b *Bridge, method string, handler func(context.Context, Params) (Result, error)) {
	b.handlers[method] = func(ctx context.Context, raw jsontext.Value) (any, error) {
		var params Params
		if err := protocol.DecodeParams(raw, &params); err != nil {
			return nil, protocol.Errorf(protocol.CodeInvalidParams, "invalid %s: %v", method, err)
		}
		return handler(ctx, params)
	}
}

type afterReplyKey struct{}

// AfterReply, called by a handler with its context, runs f once the response has been sent and
// before the thread's next request is handled.
func AfterReply(ctx context.Context, f func()) {
	after := ctx.Value(afterReplyKey{}).(*[]func())
	*after = append(*after, f)
}

func (b *Bridge) dispatch(ctx context.Context, m protocol.Message) {
	var target struct {
		ThreadID string `json:"threadId"`
	}
	_ = protocol.Unmarshal(m.Params, &target) // The handler reports malformed params.
	switch {
	case m.Method == protocol.MethodInitialize || m.Method == protocol.MethodSkillsConfigure:
		b.answer(ctx, m) // Every later request depends on these.
	case target.ThreadID == "":
		b.working.Go(func() { b.answer(ctx, m) })
	default:
		b.enqueue(ctx, target.ThreadID, m)
	}
}

func (b *Bridge) enqueue(ctx context.Context, threadID string, m protocol.Message) {
	b.mu.Lock()
	defer b.mu.Unlock()
	queue, busy := b.queues[threadID]
	b.queues[threadID] = append(queue, m)
	if busy {
		return
	}
	b.working.Go(func() {
		for m, ok := b.dequeue(threadID); ok; m, ok = b.dequeue(threadID) {
			b.answer(ctx, m)
		}
	})
}

func (b *Bridge) dequeue(threadID string) (protocol.Message, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	queue := b.queues[threadID]
	if len(queue) == 0 {
		delete(b.queues, threadID)
		return protocol.Message{}, false
	}
	b.queues[threadID] = queue[1:]
	return queue[0], true
}

func (b *Bridge) answer(ctx context.Context, m protocol.Message) {
	var after []func()
	line, err := b.result(context.WithValue(ctx, afterReplyKey{}, &after), m)
	if err != nil {
		failure := protocol.Error{Code: protocol.CodeBridgeError}
		if typed, ok := errors.AsType[*protocol.Error](err); ok {
			failure = *typed
		}
		failure.Message = err.Error()
		line, err = protocol.EncodeError(m.ID, &failure)
		if err != nil {
			line, _ = protocol.EncodeError(m.ID, protocol.Errorf(failure.Code, "the error could not be sent: %v", err))
		}
	}
	b.out.write(line)
	for _, f := range after {
		f()
	}
}

func (b *Bridge) result(ctx context.Context, m protocol.Message) ([]byte, error) {
	handler := b.handlers[m.Method]
	if handler == nil {
		return nil, protocol.Errorf(protocol.CodeMethodNotFound, "unknown method %q", m.Method)
	}
	result, err := handler(ctx, m.Params)
	if err != nil {
		return nil, err
	}
	return protocol.EncodeResult(m.ID, result)
}

// NoActiveTurn is the answer to a steer that came too late.
func NoActiveTurn() error {
	return protocol.Errorf(protocol.CodeNoActiveTurn, "there is no active turn to steer").WithHint(protocol.HintStaleTurn, false)
}
