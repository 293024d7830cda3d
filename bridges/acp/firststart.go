package main

import (
	"context"
	"fmt"
	"sync/atomic"

	"bobbin.dev/bobbin/protocol/kit/agent"
)

// firstStart lets children start only one at a time until one has succeeded. An agent sets up its
// home when it first runs, and two OpenCodes that create their database at once make one fail.
type firstStart struct {
	turn chan struct{}
	done atomic.Bool
}

func newFirstStart() *firstStart { return &firstStart{turn: make(chan struct{}, 1)} }

func (f *firstStart) open(ctx context.Context, t *agent.Thread, source agent.Source) (agent.Conversation, error) {
	select {
	case f.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, fmt.Errorf("waiting for the agent's first start: %w", ctx.Err())
	}
	if f.done.Load() {
		<-f.turn
		return open(ctx, t, source)
	}
	defer func() { <-f.turn }()
	conversation, err := open(ctx, t, source)
	f.done.Store(err == nil)
	return conversation, err
}
