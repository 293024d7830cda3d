// Package podstream is the manager's end of a pod's stream: its socket, its frames, and the latest records
// for bug reports.
package podstream

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

const (
	// maxQueued is twice a sidecar's window, so only one that ignores its window is made to wait.
	maxQueued = 8 << 20
	// silenceLimit ends the stream of a pod whose node has died. A live pod ticks or pings far more often.
	silenceLimit = 30 * time.Second
)

var journalBacklog = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "bobbin_journal_backlog_bytes", Help: "Bytes that connected pods have journalled and the store does not have.",
}, []string{"namespace", "provider"})

// Stream is one pod's connection. Its reader and writer never wait for the driver, nor the driver for them.
type Stream struct {
	pod    session.Identity
	hello  stream.Hello
	cancel context.CancelCauseFunc

	mu       sync.Mutex
	changed  sync.Cond
	received []Frame
	queued   int
	outgoing [][]byte
	acked    uint64
	closed   bool
}

// Receiver is told of a stream's progress. Neither function may block.
type Receiver struct {
	// Attach is called once, when the pod has said hello.
	Attach func(*Stream)
	// Wake is called whenever there is something to Take, and when the stream has closed.
	Wake func()
}

// Serve carries the stream of a claim's pod until it ends, and says why it did.
func Serve(ctx context.Context, socket *websocket.Conn, claim store.Claim, pod session.Identity, to Receiver) error {
	ctx, cancel := context.WithCancelCause(ctx)
	s := &Stream{pod: pod, cancel: cancel}
	s.changed.L = &s.mu
	defer s.Close("the stream ended")
	socket.SetReadLimit(stream.MaxFrame)
	if err := s.readHello(ctx, socket); err != nil {
		return fmt.Errorf("reading the hello: %w", err)
	}
	defer to.Wake()
	to.Attach(s)
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { s.write(ctx, socket) })
	workers.Go(func() { s.keepAlive(ctx, socket) })
	err := s.read(ctx, socket, journalBacklog.WithLabelValues(claim.Namespace, claim.Provider), to.Wake)
	s.Close(err.Error())
	return context.Cause(ctx)
}

// Hello gives what the cluster and the pod itself have said of it.
func (s *Stream) Hello() (session.Identity, stream.Hello) { return s.pod, s.hello }

func (s *Stream) readHello(ctx context.Context, socket *websocket.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	_, data, err := socket.Read(ctx)
	if err != nil {
		return err
	}
	if len(data) == 0 || stream.FrameType(data[0]) != stream.FrameHello || json.Unmarshal(data[1:], &s.hello, jsontext.AllowInvalidUTF8(true)) != nil {
		return errors.New("the stream does not begin with a hello")
	}
	if s.hello.Version < 1 || s.hello.Version > stream.Version {
		return fmt.Errorf("the pod speaks stream version %d, and this manager %d", s.hello.Version, stream.Version)
	}
	return nil
}

func (s *Stream) read(ctx context.Context, socket *websocket.Conn, gauge prometheus.Gauge, wake func()) error {
	backlog := uint64(0)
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
		s.mu.Lock()
		for s.queued > maxQueued && !s.closed {
			s.changed.Wait()
		}
		s.received = append(s.received, parsed)
		s.queued = s.queued + len(data)
		s.mu.Unlock()
		wake()
	}
}

func (s *Stream) write(ctx context.Context, socket *websocket.Conn) {
	for {
		s.mu.Lock()
		for len(s.outgoing) == 0 && !s.closed {
			s.changed.Wait()
		}
		frames, closed := s.outgoing, s.closed
		s.outgoing = nil
		s.mu.Unlock()
		if closed {
			return
		}
		for _, data := range frames {
			if err := socket.Write(ctx, websocket.MessageBinary, data); err != nil {
				s.Close(err.Error())
			}
		}
	}
}

func (s *Stream) keepAlive(ctx context.Context, socket *websocket.Conn) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(silenceLimit):
		}
		pingCtx, cancel := context.WithTimeout(ctx, silenceLimit)
		if err := socket.Ping(pingCtx); err != nil {
			s.Close("the pod does not answer")
		}
		cancel()
	}
}

// Take gives the frames received so far, and says whether more can follow.
func (s *Stream) Take() (frames []Frame, open bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	frames = s.received
	s.received = nil
	s.queued = 0
	s.changed.Broadcast()
	return frames, !s.closed
}

// Welcome answers the hello with the cursor that records must follow, and sends the commands that wait.
func (s *Stream) Welcome(cursor uint64, commands []store.Command) {
	// A number always has an encoding.
	greeting, _ := stream.JSONFrame(stream.FrameWelcome, stream.Welcome{Cursor: cursor})
	s.acked = cursor
	s.send(greeting, commands)
}

// Confirm acknowledges the records up to cursor, and sends new commands.
func (s *Stream) Confirm(cursor uint64, commands []store.Command) {
	var ack []byte
	if cursor > s.acked {
		ack = stream.NumberFrame(stream.FrameAck, cursor)
		s.acked = cursor
	}
	s.send(ack, commands)
}

func (s *Stream) send(head []byte, commands []store.Command) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if head != nil {
		s.outgoing = append(s.outgoing, head)
	}
	for _, command := range commands {
		s.outgoing = append(s.outgoing, command.Data)
	}
	s.changed.Broadcast()
}

// Close ends the stream. The first cause is the one that Serve gives.
func (s *Stream) Close(why string) {
	s.cancel(errors.New(why))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.changed.Broadcast()
}
