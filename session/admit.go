package session

import (
	"cmp"
	"slices"

	"bobbin.dev/bobbin/assembler/event"
)

// Sync takes the latest spec, which must not be Outdated. Giving the same one again changes nothing.
func (t *Thread) Sync(spec Spec) {
	t.spec, t.edited = &spec, ""
	t.entries = make(map[string]*Entry, len(spec.Entries))
	for i := range spec.Entries {
		t.entries[spec.Entries[i].Name] = &spec.Entries[i]
	}
	t.takeVersion(spec.Version)
	t.touch()
	if spec.Shown.LastSequence > t.loadedSequence && spec.Shown.LastSequence > t.lastSequence {
		t.recoverFromShown()
	}
	t.withdrawRemoved()
	for i := range spec.Entries {
		t.admit(&spec.Entries[i])
	}
	if t.pod.doubted[t.id] {
		delete(t.pod.doubted, t.id)
		t.holdQueued(doubtful)
	}
	if spec.Deleted {
		t.requestStop(Outcome{Interrupted, Problem{ReasonDeleted, "the Thread was deleted"}})
	}
}

func (t *Thread) withdrawRemoved() {
	why := Problem{ReasonRemoved, "it was removed from the spec before it was sent"}
	if t.spec.Deleted {
		why = Problem{ReasonDeleted, "the Thread was deleted before it was sent"}
	}
	for _, turn := range slices.Clone(t.open) {
		if entry := t.entries[turn.Name]; turn.State != Running && (entry == nil || entry.Hash != turn.Hash) {
			t.end(turn, Outcome{Withdrawn, why})
		}
	}
}

func (t *Thread) admit(entry *Entry) {
	if known := t.turns[entry.Name]; known != nil && known.State != Withdrawn {
		if known.Hash != entry.Hash {
			t.edited = entry.Name
		}
		return
	}
	turn := t.enter(entry)
	switch entry.Action {
	case Interrupt:
		t.interrupt(turn)
	case Continue:
		t.releaseHeld(turn)
	}
}

// enter queues an entry behind all that were seen before it.
func (t *Thread) enter(entry *Entry) *Turn {
	turn := &Turn{
		Name: entry.Name, Hash: entry.Hash, Action: cmp.Or(entry.Action, Prompt), By: entry.By,
		Outcome: Outcome{State: Queued}, QueuedAt: t.pod.now, Ordinal: 1,
	}
	if len(t.ordered) > 0 {
		turn.Ordinal = t.ordered[len(t.ordered)-1].Ordinal + 1
	}
	if withdrawn := t.turns[entry.Name]; withdrawn != nil {
		t.ordered = slices.DeleteFunc(t.ordered, func(other *Turn) bool { return other == withdrawn })
	}
	t.turns[entry.Name], t.ordered, t.open = turn, append(t.ordered, turn), append(t.open, turn)
	t.save(turn)
	return turn
}

// interrupt stops the running turn, or else the one that is about to start.
func (t *Thread) interrupt(entry *Turn) {
	t.emit(event.TypeTurnRequested, "", event.TurnRequested{Name: entry.Name, Action: string(Interrupt), By: entry.By})
	outcome := Outcome{Interrupted, Problem{ReasonInterrupted, "interrupted by " + cmp.Or(entry.By, "entry "+entry.Name)}}
	result := Outcome{State: Completed}
	if !t.requestStop(outcome) {
		if next := t.firstOpen(Queued); next != entry {
			t.end(next, outcome)
		} else {
			result.Problem = Problem{ReasonNothingToDo, "no turn was running"}
		}
	}
	t.end(entry, result)
}

// requestStop reports whether there is anything to stop. The first cause is the one that is kept.
func (t *Thread) requestStop(outcome Outcome) bool {
	s := t.state.Session
	if s == nil || !s.Open || s.Wedged || !t.working() && !t.fold.HasOpenWork() {
		return false
	}
	if t.state.Stop == nil {
		t.state.Stop, s.Cut = &outcome, len(t.state.Asks) > 0
		t.closeAsks("the turn was stopped")
		t.touch()
	}
	return true
}

func (t *Thread) releaseHeld(entry *Turn) {
	t.emit(event.TypeTurnRequested, "", event.TurnRequested{Name: entry.Name, Action: string(Continue), By: entry.By})
	result := Outcome{Completed, Problem{ReasonNothingToDo, "no turn was held"}}
	for _, turn := range t.allOpen(Held) {
		turn.Outcome, result.Problem = Outcome{State: Queued}, Problem{}
		t.save(turn)
	}
	t.end(entry, result)
}
