// Package event defines the canonical events of a thread's timeline.
package event

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
)

// Event is one entry of a timeline.
type Event struct {
	// Sequence and Time are set by the store.
	Sequence int64
	Time     time.Time

	Type                       Type
	ThreadID, ProviderThreadID string
	// TurnID is empty for an event in thread scope.
	TurnID string

	// ItemID, Parent, Delta and Reset are the whole of a stream event (see
	// Type.IsStream). On other events ItemID, ItemType, Status and Parent
	// repeat what Body says, so that readers need not decode it.
	ItemID, ItemType, Status, Parent string
	Delta                            string
	Reset                            bool

	// Body is a compact JSON object with every other field, or nil if there
	// are none. It must not be modified.
	Body jsontext.Value
}

// New returns an event with body encoded and the hints filled in. The body is
// nil or a value that encodes as an object; an Item stands for ItemBody{Item}.
// Any other body is a programming error, and New panics.
func New(t Type, turnID string, body any) Event {
	e := Event{Type: t, TurnID: turnID}
	switch b := body.(type) {
	case nil:
		return e
	case Item:
		return NewItem(t, turnID, &b)
	case ItemBody:
		return NewItem(t, turnID, &b.Item)
	}
	encoded, err := json.Marshal(body, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err != nil || encoded[0] != '{' {
		panic(fmt.Sprintf("event %s: %T is no object: %v", t, body, err))
	}
	if len(encoded) > len("{}") {
		e.Body = encoded
		e.fillHints()
	}
	return e
}

// NewItem returns an event that carries an item.
func NewItem(t Type, turnID string, item *Item) Event {
	body := append(make([]byte, 0, item.sizeHint()), `{"item":`...)
	return Event{
		Type: t, TurnID: turnID,
		ItemID: item.ID, ItemType: item.Type, Status: item.Status, Parent: item.Parent,
		Body: append(item.appendJSON(body), '}'),
	}
}

// Decode returns e's body as a T. Decode[Item] returns the item it carries.
func Decode[T any](e Event) (T, error) {
	var body T
	if len(e.Body) == 0 {
		return body, nil
	}
	var into any = &body
	if item, ok := into.(*Item); ok {
		into = &struct {
			Item *Item `json:"item"`
		}{item}
	}
	if err := json.Unmarshal(e.Body, into); err != nil {
		return body, fmt.Errorf("decoding %s event %d: %w", e.Type, e.Sequence, err)
	}
	return body, nil
}

func (e *Event) fillHints() {
	type hints struct {
		ID     string `json:"id"`
		Type   string `json:"type"`
		ItemID string `json:"itemId"`
		Status string `json:"status"`
		Parent string `json:"parentToolCallId"`
	}
	var body struct {
		Own  hints `json:",embed"` //nolint:staticcheck // the option is newer than the linter
		Item hints `json:"item"`
	}
	switch {
	case e.Type.CarriesItem():
		_ = json.Unmarshal(e.Body, &body) // hints are best effort
		e.ItemID = body.Item.ID
		e.ItemType = body.Item.Type
		e.Status = body.Item.Status
		e.Parent = body.Item.Parent
	case e.Type == TypeTurnStarted, e.Type == TypeTurnCompleted, e.Type == TypeToolCallProgress, e.Type == TypeUnhandled:
		_ = json.Unmarshal(e.Body, &body)
		e.ItemID = body.Own.ItemID
		e.Status = body.Own.Status
		e.Parent = body.Own.Parent
	}
}

// AppendJSON appends e's canonical encoding, one line without its end, to b.
func (e *Event) AppendJSON(b []byte) []byte {
	b = protocol.AppendJSONString(append(b, `{"type":`...), string(e.Type))
	if e.Sequence != 0 {
		b = strconv.AppendInt(append(b, `,"sequence":`...), e.Sequence, 10)
	}
	if !e.Time.IsZero() {
		b = append(e.Time.UTC().AppendFormat(append(b, `,"time":"`...), time.RFC3339Nano), '"')
	}
	w := object(b).text("threadId", e.ThreadID)
	if e.Type.hasProviderThreadID() {
		w = w.text("providerThreadId", e.ProviderThreadID)
	} else if e.Type != TypeThreadStarted && e.Type != TypeSystemError {
		w = w.optionalText("providerThreadId", e.ProviderThreadID)
	}
	if e.TurnID == "" {
		w = append(w, `,"scope":{"kind":"thread"}`...)
	} else {
		w = append(append(w, `,"scope":{"kind":"turn"`...).text("turnId", e.TurnID), '}')
	}
	if e.Type.IsStream() {
		w = w.text("itemId", e.ItemID).text("delta", e.Delta).optionalText("parentToolCallId", e.Parent)
		if e.Reset {
			w = w.flag("reset", true)
		}
	} else if len(e.Body) > len("{}") {
		return append(append(w, ','), e.Body[1:]...)
	}
	return append(w, '}')
}

// MarshalJSON returns e's canonical encoding.
func (e Event) MarshalJSON() ([]byte, error) {
	return e.AppendJSON(make([]byte, 0, 256+len(e.Delta)+len(e.Body))), nil
}

// UnmarshalJSON reads the canonical encoding.
func (e *Event) UnmarshalJSON(b []byte) error {
	var line struct {
		Type             Type      `json:"type"`
		Sequence         int64     `json:"sequence"`
		Time             time.Time `json:"time"`
		ThreadID         string    `json:"threadId"`
		ProviderThreadID string    `json:"providerThreadId"`
		Scope            struct {
			TurnID string `json:"turnId"`
		} `json:"scope"`
		Rest jsontext.Value `json:",embed"` //nolint:staticcheck // the option is newer than the linter
	}
	if err := json.Unmarshal(b, &line); err != nil {
		return fmt.Errorf("decoding an event: %w", err)
	}
	if line.Type == "" {
		return errors.New("event has no type")
	}
	*e = Event{
		Type: line.Type, Sequence: line.Sequence, Time: line.Time, TurnID: line.Scope.TurnID,
		ThreadID: line.ThreadID, ProviderThreadID: line.ProviderThreadID, Body: line.Rest,
	}
	if e.Type.IsStream() {
		s, err := Decode[struct {
			ItemID string `json:"itemId"`
			Delta  string `json:"delta"`
			Parent string `json:"parentToolCallId"`
			Reset  bool   `json:"reset"`
		}](*e)
		e.ItemID = s.ItemID
		e.Delta = s.Delta
		e.Parent = s.Parent
		e.Reset = s.Reset
		e.Body = nil
		return err
	}
	if e.Body == nil {
		return nil
	}
	e.fillHints()
	return e.Body.Compact()
}
