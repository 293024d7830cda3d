package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"bobbin.dev/bobbin/bridgepod/link"
	"bobbin.dev/bobbin/bridgepod/proc"
	"bobbin.dev/bobbin/protocol"
)

const (
	// stopGrace is the time between SIGTERM and SIGKILL.
	stopGrace = 5 * time.Second
	// drainGrace bounds the wait for output after an exit, since a descendant may hold the pipes.
	drainGrace = time.Second
)

type process struct {
	cmd   *exec.Cmd
	pipes link.Stdio
	// life ends, with a Lost, once the process has exited and its output has been read.
	life    context.Context
	lastID  atomic.Int64
	waiting sync.Map

	// The Worker's mutex guards these counts of calls.
	active, uses int
}

func start(launch func(link.Stdio) (*exec.Cmd, error)) (*process, error) {
	child, own, err := link.Pipes()
	if err != nil {
		return nil, fmt.Errorf("making the process's pipes: %w", err)
	}
	defer child.Close()
	p := &process{pipes: own}
	p.cmd, err = launch(child)
	if err != nil {
		own.Close()
		return nil, err
	}
	var end context.CancelCauseFunc
	p.life, end = context.WithCancelCause(context.Background())
	var reading sync.WaitGroup
	stderr := &proc.LastLines{}
	reading.Go(func() { _, _ = io.Copy(stderr, own.Err) })
	reading.Go(p.deliver)
	go func() {
		_ = proc.Wait(p.cmd) // The status is in ProcessState.
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
		for _, pipe := range []*os.File{own.Out, own.Err} {
			_ = pipe.SetReadDeadline(time.Now().Add(drainGrace))
		}
		reading.Wait()
		end(Lost{stderr.Explain(fmt.Errorf("the worker ended (%s)", p.cmd.ProcessState))})
		own.Close()
	}()
	return p, nil
}

// deliver hands each response to its call. Anything else that the process prints is ignored.
func (p *process) deliver() {
	lines := protocol.NewLineReader(p.pipes.Out)
	for {
		line, err := lines.Next()
		if err != nil && !errors.Is(err, protocol.ErrLineTooLong) {
			return
		}
		if message, err := protocol.ParseMessage(line); err == nil && message.IsResponse() {
			id, _ := message.IntID()
			if caller, found := p.waiting.LoadAndDelete(id); found {
				caller.(chan protocol.Message) <- message
			}
		}
	}
}

func (p *process) call(ctx context.Context, method string, params any) (protocol.Message, error) {
	id := p.lastID.Add(1)
	response := make(chan protocol.Message, 1)
	line, err := protocol.EncodeRequest(protocol.IntID(id), method, params)
	if err != nil {
		return protocol.Message{}, fmt.Errorf("encoding %s: %w", method, err)
	}
	p.waiting.Store(id, response)
	defer p.waiting.Delete(id)
	// A File keeps concurrent writes whole. This one fails only if the process ends.
	go func() { _, _ = p.pipes.In.Write(line) }()
	select {
	case message := <-response:
		return message, nil
	case <-ctx.Done():
		return protocol.Message{}, context.Cause(ctx)
	case <-p.life.Done():
		if len(response) > 0 {
			return <-response, nil
		}
		return protocol.Message{}, context.Cause(p.life)
	}
}

func (p *process) stop() {
	_ = p.pipes.In.Close()
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.life.Done():
	case <-time.After(stopGrace):
		_ = p.cmd.Process.Kill()
	}
}
