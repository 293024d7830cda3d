// Package worker calls a process that starts on demand and stops when idle, in JSON-RPC on its stdio.
package worker

import (
	"context"
	"fmt"
	"os/exec"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/bridgepod/link"
	"bobbin.dev/bobbin/protocol"
)

// Worker calls a helper process, which it starts on demand. It is safe for concurrent use, and calls may
// overlap.
type Worker struct {
	// Start starts the process with proc.Start.
	Start func(link.Stdio) (*exec.Cmd, error)
	// Idle is how long the process outlives its last call.
	Idle time.Duration

	mu      sync.Mutex
	current *process
}

// Lost is the error of a call whose process ended first.
type Lost struct{ error }

// Call gives a method's result. A process that lets a call's context end may be stuck, so it is
// stopped once its other calls are over.
func (w *Worker) Call(ctx context.Context, method string, params any) (jsontext.Value, error) {
	p, err := w.acquire()
	if err != nil {
		return nil, fmt.Errorf("the worker could not start: %w", err)
	}
	defer func() { w.release(p, ctx.Err() != nil) }()
	var response protocol.Message
	response, err = p.call(ctx, method, params)
	if err == nil && response.Error != nil {
		err = fmt.Errorf("%s: %w", method, response.Error)
	}
	return response.Result, err
}

func (w *Worker) acquire() (p *process, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.current == nil || w.current.life.Err() != nil {
		w.current, err = start(w.Start)
		if err != nil {
			return nil, err
		}
	}
	w.current.active++
	w.current.uses++
	return w.current, nil
}

func (w *Worker) release(p *process, stuck bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if stuck && w.current == p {
		w.current = nil
	}
	p.active--
	if p.active > 0 {
		return
	}
	if w.current != p {
		go p.stop()
		return
	}
	uses := p.uses
	time.AfterFunc(w.Idle, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.current == p && p.uses == uses {
			w.current = nil
			go p.stop()
		}
	})
}
