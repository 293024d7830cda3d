package assembler

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/assembler/mask"
	"bobbin.dev/bobbin/protocol"
)

// openItem is an item that has started and not ended. Checkpoints hold the
// exported fields.
type openItem struct {
	ID   string `json:"id"`
	Turn string `json:"turn"`
	// Body is the masked body of the item's item/started event.
	Body jsontext.Value `json:"body"`
	// Inline is set when the stored events cannot give the accumulated text
	// back, or only from far back. Then checkpoints hold the text itself.
	Inline *accumulators `json:"text,omitzero"`
	// CutAt holds the accumulators' lengths once MaxTextBytes has stopped them.
	CutAt *[2]int `json:"cutAt,omitzero"`
	// Lead is the masking state that its text began in. It is nil until there is text.
	Lead *mask.Stream `json:"lead,omitzero"`

	key          protocol.Key
	itemType     string
	outlivesTurn bool
	presentation *protocol.Presentation
	text         accumulators
}

func (o *openItem) item() event.Item { return itemOf(o.Body) }

func itemOf(body jsontext.Value) event.Item {
	item, _ := event.Decode[event.Item](event.Event{Body: body}) // the assembler wrote it
	return item
}

func (t *Thread) itemOpen(d *protocol.Delta) {
	turn := t.attachedTurn(d)
	if t.missing(turn, d) {
		return
	}
	key := t.key(d)
	t.settled.remove(key)
	if d.Item.Type != protocol.ItemCompaction {
		for _, message := range slices.Clone(t.anonymousMessages[key.ParentRef]) {
			t.endStreams(message.key)
			t.forget(message)
		}
	}
	var item event.Item
	t.build(&item, d.Item, protocol.StatusPending)
	item.Presentation = d.Presentation
	o := t.start(key, turn, &item)
	t.progressTimes.putBounded(o.key, t.now, maxProgressKeys)
}

// start opens item under key, in place of any other, and gives it its ids.
func (t *Thread) start(key protocol.Key, turn string, item *event.Item) *openItem {
	if replaced := t.open.get(key); replaced != nil {
		t.endStreams(key)
		t.untrack(replaced)
	}
	item.ID = t.mappedID(key.ProviderItemID)
	item.Parent = t.parent(key.ParentRef)
	started := event.NewItem(event.TypeItemStarted, turn, item)
	started.Body = t.maskJSON(started.Body)
	o := &openItem{ID: item.ID, Turn: turn, Body: started.Body}
	if stored := t.emitMasked(started); !stored || item.OutlivesTurn() {
		o.Inline = &o.text
	}
	if namesake := t.replayed[o.ID]; namesake != nil {
		t.keepTextInline(namesake)
	}
	t.track(o, detach(key), item)
	t.open.put(o.key, o, len(o.Body))
	for t.open.exceeds(MaxOpenItems, MaxOpenBytes) {
		oldest := t.open.oldest.Value
		t.endStreams(oldest.key)
		t.forget(oldest)
		t.cut("More than %d items or %d MiB are open; item %s is no longer tracked", MaxOpenItems, MaxOpenBytes>>20, oldest.ID)
	}
	return o
}

// track fills in what is derived from an open item, and untrack takes it out.
func (t *Thread) track(o *openItem, key protocol.Key, item *event.Item) {
	o.key = key
	o.itemType = item.Type
	o.outlivesTurn = item.OutlivesTurn()
	o.presentation = item.Presentation
	if o.Inline == nil {
		t.replayed[o.ID] = o
	}
	if o.anonymousMessage() {
		t.anonymousMessages[key.ParentRef] = append(t.anonymousMessages[key.ParentRef], o)
	}
}

func (t *Thread) untrack(o *openItem) {
	t.textBytes -= o.text.len()
	if o.Inline == nil {
		delete(t.replayed, o.ID)
	}
	if parent := o.key.ParentRef; o.anonymousMessage() {
		others := slices.DeleteFunc(t.anonymousMessages[parent], func(other *openItem) bool { return other == o })
		t.anonymousMessages[parent] = others
		if len(others) == 0 {
			delete(t.anonymousMessages, parent)
		}
	}
}

func (o *openItem) anonymousMessage() bool {
	return o.key.ProviderItemID == "" && o.itemType == event.ItemAgentMessage
}

func (t *Thread) forget(o *openItem) {
	t.untrack(o)
	t.open.remove(o.key)
}

// itemClose emits one completion, with the close's shape. Where that shape
// differs from the opened one bb emits both, and then drops the second.
func (t *Thread) itemClose(d *protocol.Delta) {
	turn, kind := "", event.TypeItemCompleted
	if d.Item.OutlivesTurn() {
		kind = workCompleted(d.Item.Type)
	} else {
		turn = t.turn(d, t.head.CurrentTurn)
		if t.missing(turn, d) {
			return
		}
	}
	key := t.key(d)
	if t.settled.has(key) {
		return
	}
	t.endStreams(key)
	o := t.open.get(key)
	var item event.Item
	t.build(&item, d.Item, d.Status)
	addTerminalFields(&item, d)
	item.ID = t.idOf(key, o)
	item.Parent = t.parent(key.ParentRef)
	item.Presentation = d.Presentation
	if o != nil {
		inherit(&item, o)
		t.forget(o)
		if key.ProviderItemID != "" && t.itemIDs.get(key.ProviderItemID) != o.ID {
			t.itemIDs.putBounded(strings.Clone(key.ProviderItemID), o.ID, maxMappedIDs)
		}
	}
	t.snapshots.remove(key)
	t.heldProgress.remove(key)
	t.progressTimes.remove(key)
	t.markSettled(key, o)
	t.maskEnds(&item, o)
	t.emit(event.NewItem(kind, turn, &item))
}

// inherit gives item the presentation and summary it was opened with, where it
// has none of its own.
func inherit(item *event.Item, o *openItem) {
	if item.Presentation == nil {
		item.Presentation = o.presentation
	}
	if item.Type == event.ItemDelegation && o.itemType == event.ItemDelegation && item.Summary == nil {
		item.Summary = o.item().Summary
	}
}

func (t *Thread) markSettled(key protocol.Key, o *openItem) {
	if key.ProviderItemID == "" {
		return
	}
	t.dropStreams(key)
	if o != nil {
		t.settled.putBounded(o.key, struct{}{}, maxSettledKeys)
	} else {
		t.settled.putBounded(detach(key), struct{}{}, maxSettledKeys)
	}
}

// interrupt completes an item as it was opened, with any text it has gathered.
func (t *Thread) interrupt(o *openItem, turn string) {
	item := o.item()
	switch item.Type {
	case event.ItemCommandExecution:
		item.AggregatedOutput = nil
		item.ExitCode = nil
		item.DurationMs = nil
	case event.ItemToolCall:
		item.Server = ""
		item.Result = nil
		item.Error = ""
		item.DurationMs = nil
	case event.ItemAgentMessage, event.ItemPlan, event.ItemReasoning:
		if o.text.len() > 0 {
			setText(&item, string(o.text[mainText]), string(o.text[summaryText]))
		}
	}
	if item.HasStatus() {
		item.Status = protocol.StatusInterrupted
	}
	t.emit(event.NewItem(event.TypeItemCompleted, turn, &item))
}
