package assembler

import (
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/assembler/mask"
	"bobbin.dev/bobbin/protocol"
)

const (
	anyTurn = ""
	// Joined text goes out early past either of these.
	maxBuffers     = 32
	maxBufferBytes = 256 << 10
)

var streamTypes = [...]event.Type{
	event.TypeAgentMessageDelta, event.TypePlanDelta, event.TypeReasoningTextDelta,
	event.TypeReasoningSummaryDelta, event.TypeCommandOutputDelta, event.TypeFileChangeOutputDelta,
}

// target is where a piece of text goes.
type target struct {
	Type   event.Type   `json:"type"`
	Turn   string       `json:"turn"`
	ItemID string       `json:"item"`
	Parent string       `json:"parent,omitzero"`
	Key    protocol.Key `json:"key"`
}

func (t *Thread) target(kind event.Type, turn string, key protocol.Key, o *openItem) target {
	return target{Type: kind, Turn: turn, ItemID: t.idOf(key, o), Parent: t.parent(key.ParentRef), Key: key}
}

func (to *target) event(piece string, reset bool) event.Event {
	return event.Event{Type: to.Type, TurnID: to.Turn, ItemID: to.ItemID, Parent: to.Parent, Delta: piece, Reset: reset}
}

// stream is the masking state of one target's text. It is kept only while that text ends in the start of a
// secret.
type stream struct {
	To   target      `json:"to"`
	Mask mask.Stream `json:"mask"`
}

// streamKey outlasts an anonymous item, so that a value which a tool call cuts
// in two is masked in the message that follows.
type streamKey struct {
	Type event.Type   `json:"type"`
	Key  protocol.Key `json:"key"`
}

func newStreamKey(kind event.Type, key protocol.Key) streamKey {
	if key.ProviderItemID != "" {
		key.Channel = ""
		key.ParentRef = ""
	}
	return streamKey{kind, key}
}

// write masks a piece of text and sends on what can be shown. o is the item
// that gathers it, if any.
func (t *Thread) write(to target, o *openItem, piece string, reset bool) {
	key := newStreamKey(to.Type, to.Key)
	if reset {
		t.release(key)
		t.streams.remove(key)
	}
	before := t.streams.get(key)
	state := t.begin(t.open.get(to.Key), piece, before.Mask)
	shown := t.cfg.Masker.Write(&state, piece)
	if state.Matched == 0 && before.Mask.Matched > 0 {
		t.streams.remove(key)
	} else if after := (stream{to, state}); state.Matched > 0 && after != before {
		t.streams.put(key, after, 0)
	}
	if shown != "" || piece == "" || reset {
		t.show(&to, o, shown, reset)
	}
	if t.streams.len() > maxStreams {
		oldest := t.streams.oldest.Key
		t.release(oldest)
		t.streams.remove(oldest)
	}
}

// release shows what a stream holds back. The stream is kept, so that the rest
// of the value would still be masked.
func (t *Thread) release(key streamKey) {
	s := t.streams.get(key)
	before := s
	if s.Mask.Matched == 0 {
		return
	}
	if held := t.cfg.Masker.Release(&s.Mask); held != "" {
		o := t.open.get(s.To.Key)
		if o != nil && o.ID != s.To.ItemID {
			o = nil
		}
		t.show(&s.To, o, held, false)
	}
	t.keepFragment(s.Mask)
	if s.Mask.Matched == 0 {
		t.streams.remove(key)
	} else if s != before {
		t.streams.put(key, s, 0)
	}
}

// endStreams releases the text that masking holds back for an item. Call it before the item ends.
func (t *Thread) endStreams(key protocol.Key) {
	for i := 0; i < len(streamTypes) && t.streams.len() > 0; i++ {
		t.release(newStreamKey(streamTypes[i], key))
	}
}

// dropStreams forgets the ended streams of an item that takes no more text.
func (t *Thread) dropStreams(key protocol.Key) {
	for i := 0; i < len(streamTypes) && t.streams.len() > 0; i++ {
		// Keys that share an item id share its stream, which goes on while its writer is open.
		if ofItem := newStreamKey(streamTypes[i], key); !t.open.has(t.streams.get(ofItem).To.Key) {
			t.streams.remove(ofItem)
		}
	}
}

// releaseStreams releases the text that masking holds back in a turn. Call it before the turn ends.
func (t *Thread) releaseStreams(turn string) {
	for key, s := range t.streams.all() {
		if turn == anyTurn || s.To.Turn == turn {
			t.release(key)
		}
	}
}

// show checks, emits and accumulates masked text.
func (t *Thread) show(to *target, o *openItem, piece string, reset bool) {
	stored := t.grammar.openItems.has(to.ItemID)
	switch {
	case !stored:
		t.refuse(ruleOpensBeforeDelta, to.event(piece, reset))
	case reset || t.cfg.SeparateText:
		t.publish(to.event(piece, reset))
	default:
		t.join(to, piece)
	}
	t.accumulate(to, o, piece, stored)
}

// textBuffer gathers the pieces of one stream into one event.
type textBuffer struct {
	to   target
	text []byte
}

func (t *Thread) join(to *target, piece string) {
	for i := range t.buffers {
		if b := &t.buffers[i]; b.to.ItemID == to.ItemID && b.to.Type == to.Type {
			if b.to.Turn == to.Turn && b.to.Parent == to.Parent && len(b.text)+len(piece) <= maxBufferBytes {
				b.text = append(b.text, piece...)
				return
			}
			t.flushText()
			break
		}
	}
	if len(piece) > maxBufferBytes {
		t.publish(to.event(piece, false))
		return
	}
	if len(t.buffers) == maxBuffers {
		t.flushText()
	}
	if n := len(t.buffers); n < cap(t.buffers) {
		t.buffers = t.buffers[:n+1] // reuses the old buffer's memory
	} else {
		t.buffers = append(t.buffers, textBuffer{})
	}
	b := &t.buffers[len(t.buffers)-1]
	b.to = *to
	b.text = append(b.text[:0], piece...)
}

func (t *Thread) flushText() {
	for i := range t.buffers {
		t.stamp(t.buffers[i].to.event(string(t.buffers[i].text), false))
	}
	t.buffers = t.buffers[:0]
}
