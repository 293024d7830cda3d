package assembler

import (
	"slices"

	"github.com/go-json-experiment/json"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/assembler/mask"
	"bobbin.dev/bobbin/protocol"
)

// A secret can begin at the end of one item's text and go on at the start of another's. A fragment is such
// a beginning, and the Thread remembers the latest ones so that it can mask what continues them.
const (
	maxFragments = 32
	// openFragments is how many of the streams that are still open are looked at too.
	openFragments = 8
)

type fragment struct {
	Tag    uint32 `json:"tag"`
	Length int    `json:"n"`
}

func fragmentOf(s mask.Stream) fragment { return fragment{s.Tag, s.Matched} }

// keepFragment is called with the state of a text that has ended.
func (t *Thread) keepFragment(s mask.Stream) {
	if s.Matched > 0 && !t.fragments.has(fragmentOf(s)) {
		t.fragments.putBounded(fragmentOf(s), s, maxFragments)
	}
}

// leadOf returns the state in which to start masking a text that begins with start: that of the longest
// fragment which it may continue, or else the zero state.
func (t *Thread) leadOf(start string) (lead mask.Stream) {
	consider := func(s mask.Stream) {
		if s.Matched > lead.Matched && t.cfg.Masker.Continues(s, start) {
			lead = s.Elsewhere()
		}
	}
	for _, s := range t.fragments.all() {
		consider(s)
	}
	row := t.streams.newest
	for i := 0; row != nil && i < openFragments; i++ {
		consider(row.Value.Mask)
		row = row.older
	}
	t.fragments.remove(fragmentOf(lead))
	return lead
}

// begin is called with each piece of an open item's text and the state of its stream, and returns the state
// to mask the piece in. Only the item's first piece can continue a fragment.
func (t *Thread) begin(o *openItem, piece string, state mask.Stream) mask.Stream {
	if t.cfg.Masker == nil || o == nil || o.Lead != nil || piece == "" {
		return state
	}
	lead := t.leadOf(piece)
	o.Lead = &lead
	t.open.touch(o.key)
	// A stream keeps its own state if that holds text back, or matches more.
	if lead.Matched == 0 || state.Holds() || state.Matched >= lead.Matched && t.cfg.Masker.Continues(state, piece) {
		return state
	}
	return lead
}

// maskEnds masks the fragments at both ends of the texts that an item completes with. o is the item as it
// was opened, if it was.
func (t *Thread) maskEnds(item *event.Item, o *openItem) {
	if t.cfg.Masker == nil {
		return
	}
	var lead *mask.Stream
	if o != nil {
		lead = o.Lead
	}
	masked := func(text string) string {
		if text == "" {
			return text
		}
		// An item's fields often repeat one text, so they all start alike.
		if lead == nil {
			lead = new(t.leadOf(text))
		}
		state := *lead
		text = t.cfg.Masker.Write(&state, text) + t.cfg.Masker.Release(&state)
		t.keepFragment(state)
		return text
	}
	item.Text = masked(item.Text)
	item.Content = maskEach(item.Content, masked)
	item.Summary = maskEach(item.Summary, masked)
	if item.AggregatedOutput != nil {
		item.AggregatedOutput = new(masked(*item.AggregatedOutput))
	}
	if item.ResultText != nil {
		item.ResultText = new(masked(*item.ResultText))
	}
	var result string
	if item.Result.Kind() == '"' && json.Unmarshal(item.Result, &result) == nil {
		if text := masked(result); text != result {
			item.Result = protocol.AppendJSONString(nil, text)
		}
	}
}

// maskEach leaves texts as it is, since it may belong to a delta.
func maskEach(texts event.Texts, masked func(string) string) event.Texts {
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = masked(text)
	}
	return texts
}
