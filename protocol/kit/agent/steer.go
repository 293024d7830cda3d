package agent

import (
	"context"
	"slices"
	"strings"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
)

// unreadSteer is one that the agent has been sent, and has yet to take up.
type unreadSteer struct{ requestID, text string }

// SteerRead confirms the steer with this text, for a Dialect that sets ReportsSteers. A steer that is
// never confirmed shows as one that the agent did not read. Any other text is ignored.
func (t *Thread) SteerRead(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.turn == nil {
		return
	}
	i := slices.IndexFunc(t.turn.unread, func(steer unreadSteer) bool { return steer.text == strings.TrimSpace(text) })
	if i >= 0 {
		t.emit(kit.Accepted(t.turn.unread[i].requestID))
		t.turn.unread = slices.Delete(t.turn.unread, i, i+1)
	}
}

func (h *Host) steer(ctx context.Context, p protocol.TurnSteerParams) (kit.OK, error) {
	t, err := h.threads.Get(p.ThreadID)
	if err != nil {
		return kit.OK{}, kit.NoActiveTurn()
	}
	return kit.OK{}, h.join(ctx, t, p.TurnStartParams)
}

// join adds input to the running turn.
func (h *Host) join(ctx context.Context, t *Thread, p protocol.TurnStartParams) error {
	prompt, err := t.readPrompt(p.Input)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return t.holdingTurn(unreadSteer{p.ClientRequestID, prompt.Text}, func() error {
		err := t.conversation.Steer(ctx, prompt)
		if err == nil && !h.dialect.ReportsSteers {
			t.SteerRead(prompt.Text)
		}
		return err
	})
}

// holdingTurn keeps the turn from ending while send gives the agent a steer, so that what follows from
// that belongs to the turn.
func (t *Thread) holdingTurn(steer unreadSteer, send func() error) error {
	t.mu.Lock()
	current := t.turn
	if current == nil {
		t.mu.Unlock()
		return kit.NoActiveTurn()
	}
	current.held = true
	current.unread = append(current.unread, steer)
	t.mu.Unlock()

	err := send()

	t.mu.Lock()
	defer t.mu.Unlock()
	current.held = false
	if err != nil {
		current.unread = slices.DeleteFunc(current.unread, func(other unreadSteer) bool { return other == steer })
	}
	if current.ending != nil {
		t.end(*current.ending)
	}
	return err
}
