package sidecar

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"bobbin.dev/bobbin/bridgepod/link"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/bridgepod/uplink"
)

const (
	frameSize = 128 << 10

	firstRedial  = 50 * time.Millisecond
	lastRedial   = 500 * time.Millisecond
	dialPatience = 30 * time.Second
	pingInterval = 5 * time.Second
	pingPatience = 20 * time.Second
)

// connection is one stream to the manager.
type connection struct {
	*sidecar
	socket      *websocket.Conn
	wire        *corkedConn
	window      *window
	secretsSent int
}

func (s *sidecar) stayConnected(ctx context.Context) {
	var reported time.Time
	for delay := firstRedial; ; delay = min(2*delay, lastRedial) {
		began := time.Now()
		err := s.connect(ctx)
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, stream.ErrCorruptRecord) {
			s.fail(err)
		}
		if time.Since(began) > time.Second {
			delay = firstRedial
		}
		if time.Since(reported) > 10*time.Second {
			reported = time.Now()
			slog.Warn("no stream to the manager", "cause", err)
		}
		time.Sleep(delay - rand.N(delay/2))
	}
}

func (s *sidecar) connect(ctx context.Context) error {
	c := &connection{sidecar: s, wire: &corkedConn{}, window: newWindow()}
	opening, cancel := context.WithTimeout(ctx, dialPatience)
	defer cancel()
	manager := s.manager
	manager.Wrap = c.wire.wrap
	socket, response, err := websocket.Dial(opening, manager.URL(stream.Path), &websocket.DialOptions{HTTPClient: manager.Client()}) //nolint:bodyclose // Dial owns the body.
	if err != nil {
		if response != nil && response.Body != nil && response.StatusCode != http.StatusSwitchingProtocols {
			return uplink.Refusal(response)
		}
		return err
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(stream.MaxFrame)
	c.socket = socket
	cursor, err := c.greet(opening)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.receive(ctx) })
	group.Go(func() error { return c.send(ctx, cursor) })
	group.Go(func() error { return c.keepAlive(ctx) })
	group.Go(func() error { return c.tick(ctx) })
	return group.Wait()
}

func (c *connection) greet(ctx context.Context) (cursor uint64, err error) {
	hello := stream.Hello{Version: stream.Version, Acknowledged: c.journal.Acknowledged(), Secrets: c.secrets.Values()}
	hello.Run, hello.LastCommand = c.currentRun()
	c.secretsSent = len(hello.Secrets)
	if err := c.sendJSON(ctx, stream.FrameHello, hello); err != nil {
		return 0, err
	}
	kind, payload, err := c.readFrame(ctx)
	if err != nil {
		return 0, err
	}
	var welcome stream.Welcome
	if kind != stream.FrameWelcome || json.Unmarshal(payload, &welcome) != nil {
		return 0, errors.New("the manager's first frame is not a welcome")
	}
	return welcome.Cursor, c.journal.Acknowledge(welcome.Cursor)
}

func (c *connection) sendJSON(ctx context.Context, kind stream.FrameType, payload any) error {
	frame, err := stream.JSONFrame(kind, payload)
	if err != nil {
		return err
	}
	return c.socket.Write(ctx, websocket.MessageBinary, frame)
}

func (c *connection) readFrame(ctx context.Context) (stream.FrameType, []byte, error) {
	_, frame, err := c.socket.Read(ctx)
	if err != nil {
		return 0, nil, err
	}
	if len(frame) == 0 {
		return 0, nil, errors.New("the manager sent an empty frame")
	}
	return stream.FrameType(frame[0]), frame[1:], nil
}

// receive ignores frames of unknown types, which a newer manager may send.
func (c *connection) receive(ctx context.Context) error {
	for {
		kind, payload, err := c.readFrame(ctx)
		if err != nil {
			return err
		}
		switch kind {
		case stream.FrameAck:
			offset, err := stream.ParseNumber(payload)
			if err != nil {
				return err
			}
			if err := c.journal.Acknowledge(offset); err != nil {
				return err
			}
			c.window.acknowledge(offset)
		case stream.FrameCommand:
			var command stream.Command
			if err := json.Unmarshal(payload, &command, link.Lenient); err != nil {
				return fmt.Errorf("decoding a command: %w", err)
			}
			c.take(command)
		}
	}
}

func (c *connection) send(ctx context.Context, cursor uint64) error {
	reader := c.journal.NewReader(cursor)
	defer reader.Close()
	empty := append(make([]byte, 0, frameSize), byte(stream.FrameRecords))
	for {
		if err := c.window.waitRoom(ctx); err != nil {
			return err
		}
		frame, last, err := reader.Next(ctx, empty)
		if err != nil {
			return err
		}
		// Looking only now finds every value that was known when these records were written.
		if values := c.secrets.Values(); len(values) != c.secretsSent {
			c.secretsSent = len(values)
			if err := c.sendJSON(ctx, stream.FrameSecrets, values); err != nil {
				return err
			}
		}
		c.window.add(last, len(frame))
		if err := c.wire.corked(func() error { return c.socket.Write(ctx, websocket.MessageBinary, frame) }); err != nil {
			return err
		}
	}
}

func (c *connection) keepAlive(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pingInterval):
		}
		waiting, cancel := context.WithTimeout(ctx, pingPatience)
		err := errors.Join(c.socket.Ping(waiting),
			c.socket.Write(waiting, websocket.MessageBinary, stream.NumberFrame(stream.FrameBacklog, uint64(c.journal.Backlog()))))
		cancel()
		if err != nil {
			return err
		}
	}
}

func (c *connection) tick(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(stream.TickInterval - c.journal.Quiet()):
		}
		if c.journal.Quiet() >= stream.TickInterval && !c.record(stream.KindTick, nil) {
			return nil
		}
	}
}
