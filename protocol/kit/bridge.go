// Package kit is the way to write a bridge in Go. It runs the request loop, refuses malformed
// requests, and writes the output; the bridge translates its agent's dialect.
//
//	b := kit.New(protocol.Capabilities{SessionRestore: true})
//	kit.Handle(b, protocol.MethodThreadStart, start)
//	b.Main()
//
// bridges/echo is a complete example.
package kit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
)

// When input ends, work in hand gets finishTimeout to finish. It is then cancelled, and gets
// cancelTimeout to clean up.
const (
	finishTimeout = 500 * time.Millisecond
	cancelTimeout = 3 * time.Second
)

// Env is what a native bridge is started with.
type Env struct {
	PluginID string
	// DataDir survives restarts, and TempDir does not.
	DataDir, TempDir string
}

// ReadEnv reads the process's Env.
func ReadEnv() Env {
	return Env{os.Getenv("BOBBIN_PLUGIN_ID"), os.Getenv("BOBBIN_DATA_DIR"), os.Getenv("BOBBIN_TEMP_DIR")}
}

// Bridge serves one runtime.
type Bridge struct {
	handlers map[string]func(context.Context, jsontext.Value) (any, error)
	out      *output
	calls    calls
	working  sync.WaitGroup

	mu sync.Mutex
	// queues has an entry for each thread with a request being handled: the requests behind it.
	queues map[string][]protocol.Message
}

// New returns a bridge that answers initialize with these capabilities.
func New(capabilities protocol.Capabilities) *Bridge {
	b := &Bridge{
		handlers: map[string]func(context.Context, jsontext.Value) (any, error){},
		out:      newOutput(),
		calls:    calls{waiting: map[int64]chan protocol.Message{}},
		queues:   map[string][]protocol.Message{},
	}
	capabilities.GrammarVersions = [2]int{protocol.GrammarVersion, protocol.GrammarVersion}
	Handle(b, protocol.MethodInitialize, func(context.Context, protocol.InitializeParams) (protocol.InitializeResult, error) {
		return protocol.InitializeResult{ProtocolVersion: protocol.Version, Capabilities: capabilities.WithDefaults()}, nil
	})
	return b
}

// Main serves stdin and stdout until stdin closes or the process is told to stop.
func (b *Bridge) Main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	err := b.Serve(ctx, os.Stdin, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// Serve handles requests until in ends or ctx is done. It then cancels the handlers' context, waits
// briefly for them and for tasks, and writes what is left. A Bridge serves once.
func (b *Bridge) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	read := make(chan error, 1)
	written := make(chan error, 1)
	go func() { read <- b.read(ctx, in) }()
	go func() {
		written <- b.out.drain(out)
		cancel()
	}()

	var err error
	select {
	case err = <-read:
		b.calls.close()
		b.waitForWork(finishTimeout)
	case <-ctx.Done():
	}
	cancel()
	b.waitForWork(cancelTimeout)
	b.out.close()
	return errors.Join(err, <-written)
}

func (b *Bridge) waitForWork(limit time.Duration) {
	done := make(chan struct{})
	go func() {
		b.working.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(limit):
	}
}

func (b *Bridge) read(ctx context.Context, in io.Reader) error {
	lines := protocol.NewLineReader(in)
	for ctx.Err() == nil {
		line, err := lines.Next()
		switch {
		case errors.Is(err, protocol.ErrLineTooLong):
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		switch m, err := protocol.ParseMessage(line); {
		case err != nil:
		case m.IsResponse():
			b.calls.deliver(m)
		case m.IsRequest():
			b.dispatch(ctx, m)
		}
	}
	return nil
}

// Task is work that outlives the request that began it, such as a turn.
type Task struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// Go starts a task. Serve waits for it before returning, so it can clean up when ctx is done.
func (b *Bridge) Go(ctx context.Context, work func(context.Context)) *Task {
	ctx, cancel := context.WithCancel(ctx)
	t := &Task{cancel, make(chan struct{})}
	b.working.Go(func() {
		defer close(t.done)
		defer cancel()
		work(ctx)
	})
	return t
}

// Done is closed when the task has returned.
func (t *Task) Done() <-chan struct{} { return t.done }

// Stop cancels the task and waits for it, so that its deltas precede whatever is sent next. A nil
// task is already stopped.
func (t *Task) Stop() {
	if t != nil {
		t.cancel()
		<-t.done
	}
}
