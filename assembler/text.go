package assembler

import (
	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/assembler/mask"
	"bobbin.dev/bobbin/protocol"
)

// accumulators hold an open item's streamed text, as its events showed it.
type accumulators [2][]byte

const (
	mainText = iota
	summaryText
)

func (a *accumulators) len() int { return len(a[mainText]) + len(a[summaryText]) }

// MarshalJSON writes the texts as strings, not base64.
func (a *accumulators) MarshalJSON() ([]byte, error) {
	return encodePiece([2]string{string(a[mainText]), string(a[summaryText])})
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (a *accumulators) UnmarshalJSON(b []byte) error {
	var texts [2]string
	err := json.Unmarshal(b, &texts)
	*a = accumulators{[]byte(texts[mainText]), []byte(texts[summaryText])}
	return err
}

// accumulatorOf returns the accumulator that gathers a kind of streamed text. The output of commands is not
// gathered.
func accumulatorOf(kind event.Type) (index int, gathers bool) {
	if kind == event.TypeReasoningSummaryDelta {
		return summaryText, true
	}
	return mainText, kind != event.TypeCommandOutputDelta && kind != event.TypeFileChangeOutputDelta
}

func textChannel(channel string) (kind event.Type, itemType string) {
	switch channel {
	case protocol.ChannelReasoningText:
		return event.TypeReasoningTextDelta, event.ItemReasoning
	case protocol.ChannelReasoningSummary:
		return event.TypeReasoningSummaryDelta, event.ItemReasoning
	case protocol.ChannelPlan:
		return event.TypePlanDelta, event.ItemPlan
	}
	return event.TypeAgentMessageDelta, event.ItemAgentMessage
}

func (t *Thread) textDelta(d *protocol.Delta) {
	turn := t.turn(d, t.head.CurrentTurn)
	if t.missing(turn, d) {
		return
	}
	key := t.key(d)
	kind, itemType := textChannel(d.Channel)
	o := t.open.get(key)
	if o == nil && !t.itemIDs.has(key.ProviderItemID) {
		o = t.start(key, turn, &event.Item{Type: itemType})
	}
	t.write(t.target(kind, turn, key, o), o, d.Text, false)
}

func (t *Thread) outputDelta(d *protocol.Delta) {
	turn := t.turn(d, t.head.CurrentTurn)
	if t.missing(turn, d) {
		return
	}
	key := t.key(d)
	kind := event.TypeCommandOutputDelta
	if d.Channel == protocol.ChannelFileChange {
		kind = event.TypeFileChangeOutputDelta
	}
	t.write(t.target(kind, turn, key, t.open.get(key)), nil, d.Text, false)
}

// snapshot stands for a command's output so far, without holding any of it.
type snapshot struct {
	Length int    `json:"length"`
	Hash   uint64 `json:"hash"`
}

func (t *Thread) snapshotOf(text string) snapshot {
	return snapshot{len(text), xxhash.Sum64String(t.cfg.Masker.Write(&mask.Stream{}, text))}
}

func (t *Thread) outputSnapshot(d *protocol.Delta) {
	turn := t.head.CurrentTurn
	if t.missing(turn, d) {
		return
	}
	key := t.key(d)
	o := t.open.get(key)
	if o == nil || d.Text == "" {
		return
	}
	added, before := d.Text, t.snapshots.get(key)
	extends := before.Length == 0 || before.Length <= len(added) && t.snapshotOf(added[:before.Length]) == before
	if extends {
		added = added[before.Length:]
	}
	if added != "" {
		t.snapshots.putBounded(o.key, t.snapshotOf(d.Text), MaxOpenItems)
		t.write(t.target(event.TypeCommandOutputDelta, turn, key, o), nil, added, !extends)
	}
}

// accumulate keeps an item's text for its completion. stored says whether the
// piece is in the timeline too, from where Restore would take it.
func (t *Thread) accumulate(to *target, o *openItem, piece string, stored bool) {
	index, gathers := accumulatorOf(to.Type)
	if !gathers {
		return
	}
	if o == nil || o.Inline != nil {
		if namesake := t.replayed[to.ItemID]; namesake != nil {
			t.keepTextInline(namesake)
		}
	}
	if o == nil || o.CutAt != nil {
		return
	}
	if t.textBytes+len(piece) > MaxTextBytes {
		o.CutAt = &[2]int{len(o.text[mainText]), len(o.text[summaryText])}
		t.open.touch(o.key)
		t.cut("Open items hold more than %d MiB of text; the rest of item %s is only in its delta events", MaxTextBytes>>20, o.ID)
		return
	}
	o.text[index] = append(o.text[index], piece...)
	t.textBytes += len(piece)
	if !stored || o.Inline != nil {
		t.keepTextInline(o)
	}
}

func (t *Thread) keepTextInline(o *openItem) {
	if o.Inline == nil {
		o.Inline = &o.text
		delete(t.replayed, o.ID)
	}
	t.open.touch(o.key)
}

// maskInlineText comes before the text is saved: several streams can spell a
// value between them, and a value can be newer than the text.
func (t *Thread) maskInlineText(o *openItem) {
	if o.Inline == nil {
		return
	}
	for index, text := range o.text {
		o.text[index] = []byte(t.cfg.Masker.String(string(text)))
		t.textBytes += len(o.text[index]) - len(text)
	}
}

func (t *Thread) textClose(d *protocol.Delta) {
	turn := t.turn(d, t.head.CurrentTurn)
	if t.missing(turn, d) {
		return
	}
	key := t.key(d)
	if t.settled.has(key) {
		return
	}
	t.endStreams(key)
	kind, itemType := textChannel(d.Channel)
	index, _ := accumulatorOf(kind)
	item := event.Item{Type: itemType}
	var gathered, texts [2]string
	o := t.open.get(key)
	if o != nil {
		t.forget(o)
		gathered = [2]string{string(o.text[mainText]), string(o.text[summaryText])}
		item.Presentation = o.presentation
		if o.itemType == event.ItemAgentMessage || o.itemType == event.ItemPlan || o.itemType == event.ItemReasoning {
			item.Type = o.itemType
			texts = gathered
		}
	}
	texts[index] = d.Text
	if d.Text == "" && !d.HasText && !blank(gathered[index]) {
		texts[index] = gathered[index]
	}
	if texts[index] == "" {
		return
	}
	setText(&item, texts[mainText], texts[summaryText])
	item.ID = t.idOf(key, o)
	item.Parent = t.parent(key.ParentRef)
	t.markSettled(key, o)
	t.maskEnds(&item, o)
	t.emit(event.NewItem(event.TypeItemCompleted, turn, &item))
}
