package kit

import (
	"context"
	"errors"
	"sync"

	"bobbin.dev/bobbin/protocol"
)

// ErrClosed fails a request that the runtime can no longer answer.
var ErrClosed = errors.New("the runtime closed the connection")

// Notify sends a notification. It fails only if params cannot be encoded as one line.
func (b *Bridge) Notify(method string, params any) error {
	line, err := protocol.EncodeNotification(method, params)
	if err == nil {
		b.out.write(line)
	}
	return err
}

// Call sends a request and decodes the answer into result. If ctx ends first, the request is
// withdrawn. A refusal is a *protocol.Error.
func (b *Bridge) Call(ctx context.Context, method string, params, result any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	id, answer := b.calls.add()
	defer b.calls.take(id)
	line, err := protocol.EncodeRequest(protocol.IntID(id), method, params)
	if err != nil {
		return err
	}
	b.out.write(line)
	select {
	case m, open := <-answer:
		if !open {
			return ErrClosed
		}
		if m.Error != nil {
			return m.Error
		}
		return protocol.Unmarshal(m.Result, result)
	case <-ctx.Done():
		return errors.Join(ctx.Err(), b.Notify(protocol.MethodCancelled, protocol.CancelledParams{RequestID: protocol.IntID(id)}))
	}
}

// calls are the bridge's requests that await an answer.
type calls struct {
	mu      sync.Mutex
	last    int64
	waiting map[int64]chan protocol.Message // nil once closed
}

func (c *calls) add() (int64, <-chan protocol.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.last++
	answer := make(chan protocol.Message, 1)
	if c.waiting == nil {
		close(answer)
	} else {
		c.waiting[c.last] = answer
	}
	return c.last, answer
}

func (c *calls) take(id int64) chan<- protocol.Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := c.waiting[id]
	delete(c.waiting, id)
	return answer
}

func (c *calls) deliver(m protocol.Message) {
	id, _ := m.IntID()
	if answer := c.take(id); answer != nil {
		answer <- m
	}
}

func (c *calls) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, answer := range c.waiting {
		close(answer)
	}
	c.waiting = nil
}
