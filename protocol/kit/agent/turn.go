package agent

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
)

// turn is the running turn. Thread.mu guards it.
type turn struct {
	// ctx ends with the turn or its interruption, which withdraws what it has asked.
	ctx    context.Context
	cancel context.CancelFunc
	done   chan struct{}

	interrupted, planning bool
	// streaming is the channel of the text that is open, if any.
	streaming string
	// held keeps the boundary in ending until a steer has been answered.
	held   bool
	ending *protocol.Delta
	unread []unreadSteer

	// prompted says that the runtime began the turn, and not the agent.
	prompted bool
	// idle says that the agent has answered, and only its sub-agents are at work.
	idle bool
	// lingering ends a turn that waits only for a background command.
	lingering *time.Timer
}

// OpenTurn opens a turn unless one is running. A Dialect needs it only for a turn that the agent
// begins by itself.
func (t *Thread) OpenTurn() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.openTurn()
}

func (t *Thread) openTurn() {
	if t.turn == nil {
		t.turn = &turn{done: make(chan struct{})}
		t.turn.ctx, t.turn.cancel = context.WithCancel(t.ctx)
		t.emit(kit.TurnOpen())
	}
}

// beginPrompted opens the turn for a request.
func (t *Thread) beginPrompted(p protocol.TurnStartParams) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.openTurn()
	t.turn.prompted = true
	t.turn.planning = p.Options.PromptMode == protocol.PromptModePlan
	t.emit(kit.Accepted(p.ClientRequestID))
}

// unprompted reports whether the agent is in a turn that it began by itself.
func (t *Thread) unprompted() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.turn != nil && !t.turn.prompted
}

// Active reports whether a turn is running.
func (t *Thread) Active() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.turn != nil && t.turn.ending == nil
}

// Planning reports whether the running turn is only to plan. Approve then refuses every file change.
func (t *Thread) Planning() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.turn != nil && t.turn.planning
}

// SetPlanning is for an agent whose plan, once it is approved, goes on in the same turn.
func (t *Thread) SetPlanning(planning bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.turn != nil {
		t.turn.planning = planning
	}
}

// Context ends when the running turn ends or is interrupted. With no turn it has ended.
func (t *Thread) Context() context.Context {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.turn != nil {
		return t.turn.ctx
	}
	ctx, cancel := context.WithCancel(t.ctx)
	cancel()
	return ctx
}

// End ends the turn, and closes what is still open in it. A turn that was told to stop ends as
// interrupted, whatever the agent calls it. The checkpoint may be empty.
func (t *Thread) End(status, checkpoint string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end(protocol.Delta{Kind: protocol.KindTurnBoundary, Status: status, ProviderCheckpointID: checkpoint})
}

func (t *Thread) end(boundary protocol.Delta) {
	current := t.turn
	if current == nil {
		return
	}
	if current.held {
		current.ending = cmp.Or(current.ending, &boundary)
		return
	}
	if current.interrupted {
		boundary.Status = protocol.StatusInterrupted
		boundary.Error = nil
	}
	current.cancel()
	t.stopLingering()
	t.closeText()
	t.closeItems(protocol.StatusInterrupted, false)
	t.emit(boundary)
	t.turn = nil
	close(current.done)
}

func (t *Thread) interrupt() {
	t.mu.Lock()
	current := t.turn
	answered := current != nil && (current.idle || current.lingering != nil)
	if current != nil {
		current.interrupted = true
	}
	t.mu.Unlock()
	if current == nil {
		return
	}
	ctx, cancel := context.WithTimeout(t.ctx, interruptTimeout)
	defer cancel()
	// The agent hears of the interrupt first, or it would take a withdrawn approval for a denial and go on.
	go func() {
		_ = t.conversation.Interrupt(ctx) // The child is stopped next in any case.
		current.cancel()
		if answered { // The agent has no run whose end it would report.
			t.End(protocol.StatusInterrupted, "")
		}
	}()
	select {
	case <-current.done:
	case <-t.child.Done():
	case <-ctx.Done():
	}
	t.End(protocol.StatusInterrupted, "")
}

// Failure is an error of the agent's or its model's.
type Failure struct {
	Message string
	// Status is the model server's HTTP status, if known. It implies a Category.
	Status int
	// Category is one of the protocol's, and Code the agent's own name for the error.
	Category, Code string
}

var statusCategories = map[int]string{
	http.StatusBadRequest: "bad-request", http.StatusUnauthorized: "unauthorized", http.StatusPaymentRequired: "billing",
	http.StatusTooManyRequests: "rate-limit", http.StatusInternalServerError: "internal",
	http.StatusServiceUnavailable: "overloaded", 529: "overloaded",
}

var categoryHints = map[string]string{"unauthorized": protocol.HintAuthRequired, "rate-limit": protocol.HintRateLimited}

func (f Failure) delta(willRetry bool) protocol.Delta {
	info := &protocol.ErrorInfo{Category: cmp.Or(statusCategories[f.Status], f.Category, "unknown")}
	if f.Status != 0 {
		info.HTTPStatusCode = new(float64(f.Status))
	}
	if f.Code != "" {
		info.ProviderCode = &f.Code
	}
	message := cmp.Or(f.Message, http.StatusText(f.Status), "the agent gave no reason")
	return protocol.Delta{Kind: protocol.KindProviderError, Message: message, ErrorInfo: info, WillRetry: &willRetry}
}

// Retrying shows a failure that the agent is about to try again.
func (t *Thread) Retrying(f Failure) { t.Emit(f.delta(true)) }

// Fail ends the turn as failed, with a recovery hint for a refused key or a rate limit.
func (t *Thread) Fail(f Failure) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.turn == nil || t.turn.ending != nil {
		return
	}
	problem := f.delta(false)
	if !t.turn.interrupted {
		t.closeText()
		t.emit(problem)
		if kind := categoryHints[problem.ErrorInfo.Category]; kind != "" {
			t.session.Recover(protocol.Hint{Kind: kind, Message: problem.Message})
		}
	}
	t.end(kit.TurnFailed(problem.Message))
}
