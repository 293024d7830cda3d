package assembler

import (
	"cmp"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
)

func (t *Thread) currentOrLast() string { return cmp.Or(t.head.CurrentTurn, t.head.LastTurn) }

func (t *Thread) attachedTurn(d *protocol.Delta) string {
	if d.Attach == protocol.AttachCurrentOrLast {
		return t.turn(d, t.currentOrLast())
	}
	return t.turn(d, t.head.CurrentTurn)
}

// missing reports whether there is no turn, and then records d's fallback.
func (t *Thread) missing(turn string, d *protocol.Delta) bool {
	if fallback := d.NoTurnFallback; turn == "" && fallback != nil {
		t.emit(t.unhandled("", fallback.RawType, fallback.Raw, d.Key.ParentRef))
	}
	return turn == ""
}

func (t *Thread) inputAccepted(d *protocol.Delta) {
	request := t.storable(d.ClientRequestID)
	if turn := t.turn(d, t.head.CurrentTurn); turn != "" {
		t.accept(turn, request)
		return
	}
	t.counter.Inputs++
	t.queue.put(t.counter.Inputs, request, 0)
	if t.queue.len() > MaxQueuedInputs {
		t.cut("More than %d accepted inputs wait for a turn; %s was dropped", MaxQueuedInputs, t.queue.oldest.Value)
		t.queue.unlink(t.queue.oldest)
	}
}

func (t *Thread) accept(turn, request string) {
	t.emit(event.New(event.TypeInputAccepted, turn, event.InputAccepted{ClientRequestID: request}))
}

func (t *Thread) turnOpen(d *protocol.Delta) {
	if d.ProviderTurnID == "" {
		t.openCurrent()
		return
	}
	t.emit(event.New(event.TypeTurnStarted, t.turn(d, ""), event.TurnStarted{Parent: t.parent(d.ParentRef)}))
}

func (t *Thread) openCurrent() {
	if t.head.CurrentTurn != "" {
		return
	}
	t.head.CurrentTurn = t.mintTurn()
	t.emit(event.New(event.TypeTurnStarted, t.head.CurrentTurn, nil))
	for _, request := range t.queue.all() {
		t.accept(t.head.CurrentTurn, request)
	}
	t.queue.clear()
}

// claim returns the current turn, opening one if accepted input waits for it.
func (t *Thread) claim() string {
	if t.queue.len() > 0 {
		t.openCurrent()
	}
	return t.head.CurrentTurn
}

func (t *Thread) turnBoundary(d *protocol.Delta) {
	keyed := d.ProviderTurnID != ""
	if !keyed && d.ClaimIfIdle {
		t.claim()
	}
	turn := t.turn(d, t.head.CurrentTurn)
	if turn == "" {
		return
	}
	t.releaseStreams(turn)
	t.emit(event.New(event.TypeTurnCompleted, turn,
		event.TurnCompleted{Status: d.Status, Error: d.Error, ProviderCheckpointID: d.ProviderCheckpointID}))
	if !keyed {
		t.endCurrent()
		return
	}
	for _, o := range t.replayed {
		if o.Turn == turn { // left open for good, perhaps: Restore should not read back this far
			t.keepTextInline(o)
		}
	}
}

func turnCompleted(turn, status, message string) event.Event {
	body := event.TurnCompleted{Status: status}
	if message != "" {
		body.Error = &protocol.TurnError{Message: message}
	}
	return event.New(event.TypeTurnCompleted, turn, body)
}

// endCurrent forgets the turn's items without an event.
func (t *Thread) endCurrent() {
	t.head.LastTurn = t.currentOrLast()
	t.head.CurrentTurn = ""
	for key, o := range t.open.all() {
		if !o.outlivesTurn {
			t.endStreams(key)
			t.forget(o)
		}
	}
	for key, held := range t.heldProgress.all() {
		if held.Type == event.TypeToolCallProgress {
			t.heldProgress.remove(key)
		}
	}
	t.snapshots.clear()
}

func (t *Thread) providerError(d *protocol.Delta) {
	turn := t.turn(d, "")
	if turn == "" && !d.ThreadScoped {
		turn = t.claim()
	}
	settles := d.SettlesTurn && turn != ""
	if settles {
		t.releaseStreams(turn)
	}
	t.emit(event.New(event.TypeProviderError, turn,
		event.ProviderError{Message: d.Message, Detail: d.Detail, WillRetry: d.WillRetry, ErrorInfo: d.ErrorInfo}))
	if settles {
		t.emit(turnCompleted(turn, protocol.StatusFailed, ""))
		t.endCurrent() // for a keyed turn too, as in bb
	}
}

func (t *Thread) sessionEnded() {
	turn := t.claim()
	if turn == "" {
		return
	}
	t.releaseStreams(anyTurn)
	for _, o := range t.open.all() {
		if !o.outlivesTurn {
			t.interrupt(o, turn)
		}
	}
	t.emit(turnCompleted(turn, protocol.StatusInterrupted, ""))
	t.endCurrent()
}
