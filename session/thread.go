package session

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/assembler"
	"bobbin.dev/bobbin/assembler/event"
)

// summaryEvery bounds how many events a restore reads to bring the summary up to date.
const summaryEvery = 2000

// Thread is the state machine of one conversation.
type Thread struct {
	id    string
	pod   *Pod
	spec  *Spec
	state threadState
	fold  *assembler.Thread

	entries map[string]*Entry
	turns   map[string]*Turn
	// ordered has every turn by ordinal, and open those that have not ended.
	ordered, open []*Turn
	// edited names an entry that differs from the one that was delivered under its name.
	edited string
	// inputs are the attachments of the next entry, once the pod has found them.
	inputs *located
	// announcedID is the id that the bridge gave a session that it has not finished building.
	announcedID string
	flood       flood
	// displaced asks an idle session to make room for another.
	displaced, discarded, freed bool

	lastSequence, loadedSequence, savedSequence int64
	savedState                                  []byte
	// lastTaken is how many events the last Take had, which is the best guess for the next.
	lastTaken int

	// What the next Take returns.
	touched, stateTouched, foldDropped bool
	events, folded                     []event.Event
	changedTurns                       map[string]*Turn
	notices                            []Notice
	newUsage                           Usage
	ended                              []Turn
}

// Saved is what earlier commits hold for a thread. Its zero value is a new thread.
type Saved struct {
	State        []byte
	Turns, Fold  [][]byte
	LastSequence int64
	// NewestFirst yields the stored events, and is read only as far as needed.
	NewestFirst iter.Seq[event.Event]
}

// Notice is something that a person would want to know without reading the timeline.
type Notice struct {
	Warning bool
	Problem
}

// Host restores a thread onto the pod.
func (p *Pod) Host(id string, saved Saved) (*Thread, error) {
	t := &Thread{
		id: id, pod: p, savedState: saved.State,
		turns: map[string]*Turn{}, changedTurns: map[string]*Turn{},
		lastSequence: saved.LastSequence, loadedSequence: saved.LastSequence, savedSequence: saved.LastSequence,
	}
	if err := t.restore(saved); err != nil {
		return nil, fmt.Errorf("restoring thread %s: %w", id, err)
	}
	p.threads[id] = t
	return t, nil
}

func (t *Thread) restore(saved Saved) (err error) {
	if err := decodeSaved(saved.State, &t.state); err != nil {
		return err
	}
	if t.ordered, err = ParseTurns(saved.Turns); err != nil {
		return err
	}
	for _, turn := range t.ordered {
		t.turns[turn.Name] = turn
		if !turn.State.Ended() {
			t.open = append(t.open, turn)
		}
	}
	if t.state.Summary.Through < saved.LastSequence {
		t.state.Summary.catchUp(saved.NewestFirst)
	}
	if s := t.state.Session; s != nil && s.Fold {
		if t.fold, err = assembler.Restore(t.foldConfig(), saved.Fold, saved.NewestFirst); err != nil {
			return err
		}
		t.fold.SetProviderThreadID(t.state.ProviderThreadID)
	}
	return nil
}

// ParseTurns decodes saved turns, in the order they were first seen.
func ParseTurns(saved [][]byte) ([]*Turn, error) {
	turns := make([]*Turn, len(saved))
	for i, data := range saved {
		if err := json.Unmarshal(data, &turns[i]); err != nil {
			return nil, err
		}
		turns[i].repairStateless()
	}
	slices.SortFunc(turns, func(a, b *Turn) int { return cmp.Compare(a.Ordinal, b.Ordinal) })
	return turns, nil
}

// touch says that the saved state may have changed.
func (t *Thread) touch() { t.touched, t.stateTouched = true, true }

// emit adds an event of Bobbin's own, after any text that the assembler holds.
func (t *Thread) emit(kind event.Type, turnID string, body any) {
	t.flush()
	e := event.New(kind, turnID, body)
	e.ThreadID, e.ProviderThreadID = t.id, cmp.Or(t.announcedID, t.state.ProviderThreadID)
	if e.Body != nil {
		e.Body = t.pod.masker.JSON(e.Body)
	}
	t.record(e, t.pod.now)
}

func (t *Thread) flush() {
	if t.fold != nil {
		for _, e := range t.fold.Flush(nil) {
			t.record(e, t.pod.journalNow)
		}
	}
}

func (t *Thread) record(e event.Event, at time.Time) {
	t.lastSequence++
	e.Sequence, e.Time = t.lastSequence, at
	if t.events == nil {
		t.events = make([]event.Event, 0, t.lastTaken)
	}
	t.events = append(t.events, e)
	t.state.Summary.observe(&e)
	t.touched = true
}

func (t *Thread) notify(warning bool, reason, message string) {
	t.notices = append(t.notices, Notice{warning, Problem{reason, message}})
}

// ThreadChange is what must be committed for a thread.
type ThreadChange struct {
	Thread *Thread
	Events []event.Event
	// State is nil if it is as it was saved.
	State []byte
	Turns map[string][]byte
	// Fold is a piece to add, after removing the earlier ones if ResetFold is set.
	Fold      []byte
	ResetFold bool
	// Freed says that the workspace is gone, and the thread no longer needs its claim.
	Freed   bool
	Notices []Notice
	// Ended and Usage are for metrics: the entries that ended, and what was used, since the last Take.
	Ended []Turn
	Usage Usage
	// Model is that of the latest turn.
	Model string
}

// Empty reports whether there is nothing to commit.
func (c *ThreadChange) Empty() bool {
	return len(c.Events) == 0 && c.State == nil && len(c.Turns) == 0 && c.Fold == nil && !c.ResetFold && !c.Freed
}

func (t *Thread) take() ThreadChange {
	t.flush()
	change := ThreadChange{Thread: t, Events: t.events, ResetFold: t.foldDropped, Freed: t.freed, Notices: t.notices, Ended: t.ended, Usage: t.newUsage}
	if latest := t.turns[t.state.LastStarted]; latest != nil {
		change.Model = latest.Model
	}
	if t.fold != nil {
		var full bool
		change.Fold, full = t.fold.Checkpoint()
		change.ResetFold = change.ResetFold || full
	}
	if t.stateTouched || t.lastSequence-t.savedSequence >= summaryEvery {
		t.state.Summary.render()
		if state := encode(&t.state); !bytes.Equal(state, t.savedState) {
			change.State, t.savedState = state, state
		}
		t.savedSequence = t.lastSequence
	}
	if len(t.changedTurns) > 0 {
		change.Turns = make(map[string][]byte, len(t.changedTurns))
		for name, turn := range t.changedTurns {
			change.Turns[name] = encode(turn)
		}
		clear(t.changedTurns)
	}
	t.events, t.notices, t.touched, t.stateTouched, t.foldDropped = nil, nil, false, false, false
	t.ended, t.newUsage, t.lastTaken = nil, Usage{}, len(change.Events)
	return change
}

// encode is for this package's own types, which always have an encoding.
func encode(value any) []byte {
	data, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))
	if err != nil {
		panic(fmt.Sprintf("encoding %T: %v", value, err))
	}
	return data
}

// ID is the thread's id on the wire and in events.
func (t *Thread) ID() string { return t.id }

// Active reports whether the pod must keep the thread, and restore it after a restart.
func (t *Thread) Active() bool {
	s := &t.state
	return !t.freed && (s.Session != nil || len(s.Calls) > 0 || s.Crash != nil || t.wantsPod() || t.needsCleanup())
}
