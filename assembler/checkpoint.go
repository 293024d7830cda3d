package assembler

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
)

// CheckpointVersion is the format of the pieces that Checkpoint writes.
const CheckpointVersion = 1

// A full piece is due when the pieces since the last one are this many times
// its size, and at least minLogBytes.
const (
	logGrowth   = 4
	minLogBytes = 32 << 10
)

// piece is a change of state. T is the form that its tables are in.
type piece[T any] struct {
	Version int          `json:"version"`
	Full    bool         `json:"full,omitzero"`
	Head    *head        `json:"head,omitzero"`
	Tables  map[string]T `json:"tables,omitempty"`
}

// pieceLog describes the pieces that are stored.
type pieceLog struct {
	fullBytes, laterBytes int
	head                  head
}

type namedTable struct {
	name  string
	table savedTable
}

func (t *Thread) tables() [15]namedTable {
	return [...]namedTable{
		{"queue", &t.queue}, {"open", &t.open}, {"itemIds", &t.itemIDs}, {"turnIds", &t.turnIDs},
		{"settled", &t.settled}, {"snapshots", &t.snapshots}, {"progressTimes", &t.progressTimes},
		{"heldProgress", &t.heldProgress}, {"streams", &t.streams}, {"fragments", &t.fragments}, {"work", &t.work},
		{"openTurns", &t.grammar.openTurns}, {"completedTurns", &t.grammar.completedTurns},
		{"openItems", &t.grammar.openItems}, {"settledItems", &t.grammar.settledItems},
	}
}

// Checkpoint returns what has changed since the last call, or nil if that is
// only text which the events hold. A full piece replaces all earlier ones.
// Call it after Flush, and store the piece in the same transaction as the
// events. If that fails, store both again or Restore from what is stored.
func (t *Thread) Checkpoint() (data []byte, full bool) {
	if t.log.fullBytes > 0 && !t.changed() {
		return nil, false
	}
	full = t.log.fullBytes == 0 || t.log.laterBytes > max(minLogBytes, logGrowth*t.log.fullBytes)
	p := piece[any]{Version: CheckpointVersion, Full: full, Tables: map[string]any{}}
	for _, named := range t.tables() {
		if saved := named.table.save(full); saved != nil {
			p.Tables[named.name] = saved
			if open, ok := saved.(*changes[protocol.Key, *openItem]); ok {
				for _, r := range open.Rows {
					t.maskInlineText(r.Value)
				}
			}
		}
	}
	if full || t.head != t.log.head {
		p.Head = &t.head
		t.log.head = t.head
	}
	data, err := encodePiece(&p)
	if err != nil {
		panic(fmt.Sprintf("assembler: encoding a checkpoint: %v", err)) // all of it was decoded from JSON
	}
	t.log.laterBytes += len(data)
	if full {
		t.log.fullBytes = len(data)
		t.log.laterBytes = 0
	}
	return data, full
}

func (t *Thread) changed() bool {
	tables := t.tables()
	return t.head != t.log.head || slices.ContainsFunc(tables[:], func(n namedTable) bool { return n.table.changed() })
}

func encodePiece(v any) ([]byte, error) {
	return json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

func decodePiece(data []byte, v any) error {
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("reading an assembler checkpoint: %w", err)
	}
	return nil
}

// Restore rebuilds a Thread from its pieces, oldest first, and from the thread's
// stored events. It reads those only back to the start of the oldest item that
// is still open in an open turn. With no pieces it returns a new Thread.
func Restore(cfg Config, pieces [][]byte, newestFirst iter.Seq[event.Event]) (*Thread, error) {
	t := NewThread(cfg)
	saves := map[string][][]byte{}
	for i, data := range pieces {
		var p piece[jsontext.Value]
		err := decodePiece(data, &p)
		switch {
		case p.Version != CheckpointVersion && (err == nil || p.Version != 0):
			return nil, fmt.Errorf("assembler checkpoint has format %d; this build reads %d", p.Version, CheckpointVersion)
		case err != nil:
			return nil, err
		case p.Full:
			clear(saves)
			t.log.fullBytes = len(data)
			t.log.laterBytes = 0
		case i == 0:
			return nil, errors.New("assembler checkpoint lacks its first piece")
		default:
			t.log.laterBytes += len(data)
		}
		if p.Head != nil {
			t.head = *p.Head
			t.log.head = *p.Head
		}
		for name, save := range p.Tables {
			saves[name] = append(saves[name], save)
		}
	}
	for _, named := range t.tables() {
		if err := named.table.load(saves[named.name]); err != nil {
			return nil, err
		}
	}
	for key, o := range t.open.all() {
		if o.Inline != nil {
			o.text = *o.Inline
			o.Inline = &o.text
			t.textBytes += o.text.len()
		}
		t.track(o, key, new(o.item()))
	}
	if err := t.replayText(newestFirst); err != nil {
		return nil, err
	}
	return t, nil
}

// replayText refills the accumulators from the delta events.
func (t *Thread) replayText(newestFirst iter.Seq[event.Event]) error {
	if len(t.replayed) == 0 {
		return nil
	}
	wanted := make(map[string]*[2][][]byte, len(t.replayed))
	for id := range t.replayed {
		wanted[id] = new([2][][]byte)
	}
	for e := range newestFirst {
		parts := wanted[e.ItemID]
		if parts == nil {
			continue
		}
		if index, gathers := accumulatorOf(e.Type); gathers && e.Type.IsStream() {
			parts[index] = append(parts[index], []byte(e.Delta))
		} else if e.Type == event.TypeItemStarted || e.Type == event.TypeUnhandled { // The ingest check may have replaced it.
			o := t.replayed[e.ItemID]
			for index := range parts {
				slices.Reverse(parts[index])
				o.text[index] = bytes.Join(parts[index], nil)
				if o.CutAt != nil {
					o.text[index] = bytes.Clone(o.text[index][:min(o.CutAt[index], len(o.text[index]))])
				}
			}
			t.textBytes += o.text.len()
			delete(wanted, e.ItemID)
			if len(wanted) == 0 {
				return nil
			}
		}
	}
	return fmt.Errorf("the stored events lack the start of the open items %v", slices.Sorted(maps.Keys(wanted)))
}
