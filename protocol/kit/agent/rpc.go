package agent

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
)

// RPC speaks JSON-RPC to a child.
type RPC struct{ *Child }

// Serve hands the child's requests and notifications to handle, under the rules of Child.Listen.
func (r RPC) Serve(handle func(protocol.Message)) {
	r.Listen(func(line []byte) {
		switch m, err := protocol.ParseMessage(line); {
		case err != nil: // Agents and their libraries print other things too.
		case m.IsResponse():
			id, _ := m.IntID()
			r.Resolve(id, line)
		default:
			handle(m)
		}
	})
}

func request(method string, params any) func(int64) any {
	return func(id int64) any { return Object{"jsonrpc": "2.0", "id": id, "method": method, "params": params} }
}

// RPCError is an agent's refusal. It is not a *protocol.Error, whose code would go to the runtime.
type RPCError protocol.Error

func (e *RPCError) Error() string {
	if details := Decode[struct {
		Details string `json:"details"`
	}](e.Data).Details; details != "" {
		return e.Message + ": " + details
	}
	return e.Message
}

func result(line []byte) (jsontext.Value, error) {
	m, err := protocol.ParseMessage(line)
	if m.Error != nil {
		return nil, (*RPCError)(m.Error)
	}
	return m.Result, err
}

// Request waits for the result.
func (r RPC) Request(ctx context.Context, method string, params any) (jsontext.Value, error) {
	line, err := r.Call(ctx, request(method, params))
	if err != nil {
		return nil, err
	}
	return result(line)
}

// RequestThen does not wait. It calls then as it would a handler.
func (r RPC) RequestThen(method string, params any, then func(jsontext.Value, error)) error {
	return r.Post(request(method, params), func(line []byte) { then(result(line)) })
}

// Notify sends a notification.
func (r RPC) Notify(method string, params any) error {
	return r.Send(Object{"jsonrpc": "2.0", "method": method, "params": params})
}

// Reply answers a request with what answer returns, which may take as long as a person does.
func (r RPC) Reply(m protocol.Message, answer func() any) {
	go func() { _ = r.Send(Object{"jsonrpc": "2.0", "id": m.ID, "result": answer()}) }() // A dead child needs no answer.
}

// Refuse answers a request that the bridge does not know.
func (r RPC) Refuse(m protocol.Message) {
	refusal := protocol.Errorf(protocol.CodeMethodNotFound, "the client does not support %s", m.Method)
	go func() { _ = r.Send(Object{"jsonrpc": "2.0", "id": m.ID, "error": refusal}) }()
}
