package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"bobbin.dev/bobbin/bridges/replay/recording"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
)

// lastLinesTimeout is how long a new turn waits for the lines that follow the last turn's end.
const lastLinesTimeout = 2 * time.Second

// player plays a recording for one thread.
type player struct {
	*kit.Session
	bridge   *kit.Bridge
	memory   *memory
	segments []recording.Segment
	patience time.Duration

	// next is the first segment after the current turn.
	next int
	turn *kit.Task

	mu sync.Mutex
	// steersWanted counts the turn's recorded steers that have neither come nor been given up on.
	steersWanted int
	steers       chan string
}

func (p *player) nextIs(action recording.Action) bool {
	return p.next < len(p.segments) && p.segments[p.next].Action == action
}

// construct plays the recording's own construction if that comes next, and otherwise makes one up.
func (p *player) construct(ctx context.Context, resumedID string) protocol.Identity {
	if p.nextIs(recording.Release) {
		p.next++
	}
	if !p.nextIs(recording.Construct) {
		return p.Begin(resumedID, true)
	}
	segment := p.segments[p.next]
	p.next++
	id := p.memory.liveID(cmp.Or(segment.Identity.ProviderThreadID, "replay"), p.ThreadID)
	p.playWithoutWaiting(ctx, segment)
	if p.ProviderThreadID() == "" {
		return p.Begin(id, true)
	}
	return protocol.Identity{ProviderThreadID: id, SessionRestorable: new(true)}
}

func (p *player) stop(ctx context.Context) {
	p.turn.Stop()
	if p.nextIs(recording.Release) {
		p.playWithoutWaiting(ctx, p.segments[p.next])
	}
}

func (p *player) startTurn(ctx context.Context, clientRequestID string) error {
	if p.turn != nil {
		select {
		case <-p.turn.Done():
		case <-time.After(lastLinesTimeout):
			return errors.New("a turn is already running")
		}
	}
	ahead := slices.IndexFunc(p.segments[p.next:], func(s recording.Segment) bool { return s.Action.StartsTurn() })
	if ahead < 0 {
		return errors.New("the recording has no more turns")
	}
	// Where the recording was stopped and resumed, its ids start over, so its session.reset is needed.
	for _, segment := range p.segments[p.next : p.next+ahead] {
		if segment.Action == recording.Construct {
			p.playWithoutWaiting(ctx, segment)
		}
	}
	first, steers := p.next+ahead, 0
	p.next = first + 1
	for ; p.nextIs(recording.Steer) || p.nextIs(recording.Interrupt); p.next++ {
		if p.nextIs(recording.Steer) {
			steers++
		}
	}
	turn := p.segments[first:p.next]
	p.steersWanted = steers
	p.steers = make(chan string, steers)
	p.memory.setPosition(p.ThreadID, p.next)
	kit.AfterReply(ctx, func() {
		p.turn = p.bridge.Go(ctx, func(ctx context.Context) { p.playTurn(ctx, turn, clientRequestID) })
	})
	return nil
}

// steer reports whether the running turn has a recorded steer left for this input.
func (p *player) steer(clientRequestID string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.steersWanted == 0 {
		return false
	}
	p.steersWanted--
	p.steers <- clientRequestID
	return true
}

func (p *player) playTurn(ctx context.Context, turn []recording.Segment, clientRequestID string) {
	if !slices.ContainsFunc(turn[0].Lines, acceptsInput) {
		p.Emit(kit.Accepted(clientRequestID))
	}
	for _, segment := range turn {
		switch segment.Action {
		case recording.Steer:
			clientRequestID = p.awaitSteer(ctx)
		case recording.Interrupt:
			select {
			case <-ctx.Done():
			case <-time.After(p.patience):
			}
		}
		if segment.Action.DuringTurn() && ctx.Err() != nil || !p.play(ctx, segment, clientRequestID) {
			p.interrupt(ctx, turn[len(turn)-1])
			return
		}
	}
}

// awaitSteer returns the steer's clientRequestId, or "" if none comes.
func (p *player) awaitSteer(ctx context.Context) string {
	select {
	case id := <-p.steers:
		return id
	case <-ctx.Done():
	case <-time.After(p.patience):
	}
	// Giving up is a steer with no input, unless a real one has just come.
	p.steer("")
	return <-p.steers
}

// interrupt ends the turn as the recording did, if it was interrupted there too.
func (p *player) interrupt(ctx context.Context, last recording.Segment) {
	if last.Action == recording.Interrupt {
		p.playWithoutWaiting(ctx, last)
	} else {
		p.Emit(kit.SessionEnded())
	}
}
