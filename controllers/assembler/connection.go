package assembler

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/controllers/metrics"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

const (
	// maxQueued is twice a sidecar's window, so only one that ignores its window is made to wait.
	maxQueued = 8 << 20
	// silenceLimit ends the stream of a pod whose node has died. A live pod ticks or pings far more often.
	silenceLimit = 30 * time.Second
)

// A connection is one pod's stream. Its reader and writer never wait for the Host, nor the Host for them.
type connection struct {
	pod    session.Identity
	hello  stream.Hello
	cancel context.CancelCauseFunc

	mu       sync.Mutex
	changed  sync.Cond
	received []frame
	queued   int
	outgoing [][]byte
	acked    uint64
	closed   bool
}

// Serve carries a pod's stream until it ends.
func (h *Host) Serve(ctx context.Context, socket *websocket.Conn, pod session.Identity) error {
	ctx, cancel := context.WithCancelCause(ctx)
	c := &connection{pod: pod, cancel: cancel}
	c.changed.L = &c.mu
	defer c.close("the stream ended")
	socket.SetReadLimit(stream.MaxFrame)
	if err := c.readHello(ctx, socket); err != nil {
		return err
	}
	defer h.wake()
	h.post(func(in *inbox) {
		in.conn.close("the pod connected again")
		in.conn = c
	})
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { c.write(ctx, socket) })
	workers.Go(func() { c.keepAlive(ctx, socket) })
	c.close(c.read(ctx, socket, h).Error())
	return context.Cause(ctx)
}

func (c *connection) readHello(ctx context.Context, socket *websocket.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	_, data, err := socket.Read(ctx)
	if err != nil {
		return err
	}
	if len(data) == 0 || stream.FrameType(data[0]) != stream.FrameHello || json.Unmarshal(data[1:], &c.hello, jsontext.AllowInvalidUTF8(true)) != nil {
		return errors.New("the stream does not begin with a hello")
	}
	if c.hello.Version != stream.Version {
		return fmt.Errorf("the pod speaks stream version %d, and this manager %d", c.hello.Version, stream.Version)
	}
	return nil
}

func (c *connection) read(ctx context.Context, socket *websocket.Conn, h *Host) error {
	gauge, backlog := metrics.JournalBacklog.WithLabelValues(h.claim.Namespace, h.claim.Provider), uint64(0)
	defer func() { gauge.Sub(float64(backlog)) }()
	for {
		data, err := readFrame(ctx, socket)
		if err != nil {
			return err
		}
		if len(data) > 0 && stream.FrameType(data[0]) == stream.FrameBacklog {
			now, _ := stream.ParseNumber(data[1:])
			gauge.Add(float64(now) - float64(backlog))
			backlog = now
			continue
		}
		parsed, err := parseFrame(data)
		if err != nil {
			return err
		}
		c.mu.Lock()
		for c.queued > maxQueued && !c.closed {
			c.changed.Wait()
		}
		c.received, c.queued = append(c.received, parsed), c.queued+len(data)
		c.mu.Unlock()
		h.wake()
	}
}

func (c *connection) write(ctx context.Context, socket *websocket.Conn) {
	for {
		c.mu.Lock()
		for len(c.outgoing) == 0 && !c.closed {
			c.changed.Wait()
		}
		frames, closed := c.outgoing, c.closed
		c.outgoing = nil
		c.mu.Unlock()
		if closed {
			return
		}
		for _, data := range frames {
			if err := socket.Write(ctx, websocket.MessageBinary, data); err != nil {
				c.close(err.Error())
			}
		}
	}
}

func (c *connection) keepAlive(ctx context.Context, socket *websocket.Conn) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(silenceLimit):
		}
		pingCtx, cancel := context.WithTimeout(ctx, silenceLimit)
		if err := socket.Ping(pingCtx); err != nil {
			c.close("the pod does not answer")
		}
		cancel()
	}
}

// take gives the frames received so far, and says whether more can follow.
func (c *connection) take() (frames []frame, open bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	frames, c.received, c.queued = c.received, nil, 0
	c.changed.Broadcast()
	return frames, !c.closed
}

func (c *connection) welcome(cursor uint64, commands []store.Command) {
	// A number always has an encoding.
	greeting, _ := stream.JSONFrame(stream.FrameWelcome, stream.Welcome{Cursor: cursor})
	c.acked = cursor
	c.send(greeting, commands)
}

func (c *connection) confirm(cursor uint64, commands []store.Command) {
	var ack []byte
	if cursor > c.acked {
		ack, c.acked = stream.NumberFrame(stream.FrameAck, cursor), cursor
	}
	c.send(ack, commands)
}

func (c *connection) send(head []byte, commands []store.Command) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if head != nil {
		c.outgoing = append(c.outgoing, head)
	}
	for _, command := range commands {
		c.outgoing = append(c.outgoing, command.Data)
	}
	c.changed.Broadcast()
}

// close does nothing to a nil connection.
func (c *connection) close(why string) {
	if c == nil {
		return
	}
	c.cancel(errors.New(why))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.changed.Broadcast()
}
