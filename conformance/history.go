package conformance

import (
	"fmt"
	"time"

	"bobbin.dev/bobbin/assembler"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
)

// faults holds the first fault of each kind that was seen in a process's output.
type faults struct {
	invalid, grammar, unopened, icon error
}

func note(first *error, format string, args ...any) {
	if *first == nil {
		*first = fmt.Errorf(format, args...)
	}
}

// history is what the rules need to know of a thread's events.
type history struct {
	assembler *assembler.Thread
	announced map[string]bool

	// session counts constructions, and ids has the one in which each turn and item first started.
	session  int
	ids      map[string]int
	repeated error

	// active is the open turn that is no sub-agent's, and outcome is how the last such turn ended.
	active  string
	outcome event.TurnCompleted

	events, rootTurns, startedTurns, completedTurns, interruptions int
}

func (t *thread) announce(id string) {
	if id != "" {
		t.announced[id] = true
		t.ProviderThreadID = id
	}
}

func (t *thread) fold(deltas []protocol.Delta) {
	for i, d := range deltas {
		if d.Invalid != nil {
			note(&t.bridge.faults.invalid, "%s, in the delta %.200s", d.Invalid.Reason, string(d.Invalid.JSON))
			continue
		}
		// Bobbin reads leniently, and writes only what any runtime would take.
		if _, err := d.AppendJSON(nil); err != nil {
			note(&t.bridge.faults.invalid, "%v", err)
		}
		if d.Kind == protocol.KindThreadIdentity {
			t.announce(d.ProviderThreadID)
		}
		for _, e := range t.assembler.Flush(t.assembler.Fold(nil, deltas[i:i+1], time.Now())) {
			t.observe(e)
		}
	}
}

func (t *thread) observe(e event.Event) {
	if e.TurnID != "" {
		t.events++
	}
	switch e.Type {
	case event.TypeTurnStarted:
		t.startedTurns++
		t.noteStart("turn", e.TurnID)
		if e.Parent == "" {
			t.active = e.TurnID
			t.rootTurns++
		}
	case event.TypeTurnCompleted:
		t.completedTurns++
		if e.Status == protocol.StatusInterrupted {
			t.interruptions++
		}
		if e.TurnID == t.active {
			t.active = ""
			t.outcome, _ = event.Decode[event.TurnCompleted](e) // The assembler wrote it.
		}
	case event.TypeItemStarted:
		t.noteStart("item", e.ItemID)
	}
	if e.ItemType != "" {
		item, _ := event.Decode[event.Item](e) // The assembler wrote it.
		if _, reason := t.bridge.icons.ForeignGlyph(&item); reason != "" {
			note(&t.bridge.faults.icon, "%s", reason)
		}
	}
}

func (t *thread) noteStart(kind, id string) {
	if first, seen := t.ids[id]; !seen {
		t.ids[id] = t.session
	} else if first != t.session {
		name, named := t.assembler.ProviderItemID(id)
		if !named {
			name, _ = t.assembler.ProviderTurnID(id)
		}
		note(&t.repeated, "the %s id %q was used before the resume; send session.reset after each construction", kind, name)
	}
}

func (t *thread) refused(rule string, e event.Event) {
	note(&t.bridge.faults.grammar, "%s breaks %s", e.Type, rule)
	if rule == ruleOpensBeforeDelta {
		note(&t.bridge.faults.unopened, "%s came for an item that was not open", e.Type)
	}
	if e.Type == event.TypeTurnStarted {
		t.noteStart("turn", e.TurnID)
	}
}
