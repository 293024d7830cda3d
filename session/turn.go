package session

import (
	"slices"
	"time"

	"bobbin.dev/bobbin/assembler/event"
)

// TurnState is how far an entry has come.
type TurnState string

// The states. Running means that the entry may have reached the agent.
const (
	Queued      TurnState = "Queued"
	Held        TurnState = "Held"
	Running     TurnState = "Running"
	Completed   TurnState = "Completed"
	Failed      TurnState = "Failed"
	Interrupted TurnState = "Interrupted"
	Withdrawn   TurnState = "Withdrawn"
)

// Ended reports whether the state is known, and final.
func (s TurnState) Ended() bool {
	return s == Completed || s == Failed || s == Interrupted || s == Withdrawn
}

// Outcome is a state, and why.
type Outcome struct {
	State TurnState `json:"state"`
	Problem
}

func failure(reason, message string) Outcome { return Outcome{Failed, Problem{reason, message}} }

// Turn is the saved record of one entry. It outlives the entry, so that a name is never sent twice.
type Turn struct {
	Name   string `json:"name"`
	Hash   string `json:"hash"`
	Action Action `json:"action"`
	By     string `json:"by,omitzero"`
	// Ordinal is its place among the entries, in the order they were first seen.
	Ordinal int `json:"ordinal"`
	// Headline is the start of its prompt.
	Headline string `json:"headline,omitzero"`
	Outcome

	QueuedAt  time.Time `json:"queuedAt"`
	StartedAt time.Time `json:"startedAt,omitzero"`
	EndedAt   time.Time `json:"endedAt,omitzero"`
	// WaitedMs is how long it waited for a pod and a session, once it was next.
	WaitedMs int64 `json:"waitedMs,omitzero"`

	// TurnID is the timeline's turn that took it. RequestID is its clientRequestId.
	TurnID    string `json:"turnId,omitzero"`
	RequestID string `json:"requestId,omitzero"`
	Accepted  bool   `json:"accepted,omitzero"`
	// Steered says that it was last sent as a steer, and Late that a steer was refused.
	Steered bool `json:"steered,omitzero"`
	Late    bool `json:"late,omitzero"`
	// Attempt says that its command is committed, but the journal has not shown it yet.
	Attempt uint64 `json:"attempt,omitzero"`

	Model string `json:"model,omitzero"`
	Mode  string `json:"mode,omitzero"`
	// Digest is that of the artifact that ran it.
	Digest string `json:"digest,omitzero"`
	// ProviderThreadID and Checkpoint are where a fork after this turn starts.
	ProviderThreadID string `json:"providerThreadId,omitzero"`
	Checkpoint       string `json:"checkpoint,omitzero"`

	Usage Usage `json:"usage,omitzero"`
	// Answers are those that people gave during it.
	Answers []Answered `json:"answers,omitzero"`
}

// Answered is the audit record of a person's answer.
type Answered struct {
	Summary string `json:"summary"`
	// Decision is an approval's, or "answered".
	Decision string    `json:"decision"`
	By       string    `json:"by"`
	At       time.Time `json:"at"`
}

// forAgent tells entries that the agent gets from those that Bobbin acts on itself.
func (a Action) forAgent() bool { return a != Interrupt && a != Continue }

func (t *Thread) save(turn *Turn) {
	t.changedTurns[turn.Name] = turn
	t.touch()
}

func (t *Thread) firstOpen(state TurnState) *Turn {
	if i := slices.IndexFunc(t.open, func(turn *Turn) bool { return turn.State == state }); i >= 0 {
		return t.open[i]
	}
	return nil
}

// allOpen returns a copy, since ending a turn changes the list.
func (t *Thread) allOpen(state TurnState) (turns []*Turn) {
	for _, turn := range t.open {
		if turn.State == state {
			turns = append(turns, turn)
		}
	}
	return turns
}

// end gives an entry its outcome. A failure holds those that are queued, which may build on it.
func (t *Thread) end(turn *Turn, outcome Outcome) {
	outcome.Message = Clip(outcome.Message, maxMessage)
	turn.Outcome, turn.EndedAt, turn.Attempt = outcome, t.pod.now, 0
	t.open = slices.DeleteFunc(t.open, func(other *Turn) bool { return other == turn })
	t.save(turn)
	t.announce(turn)
	if outcome.State == Withdrawn || !turn.Action.forAgent() {
		return
	}
	t.ended = append(t.ended, *turn)
	t.state.LastEnded, t.state.Retry, t.state.WaitingSince = turn.Name, retry{}, time.Time{}
	if outcome.State == Failed {
		t.holdQueued(Problem{ReasonEarlierFailure, "turn " + turn.Name + " failed; add a Continue entry to run this one"})
	}
}

func (t *Thread) announce(turn *Turn) {
	t.emit(event.TypeTurnSettled, turn.TurnID,
		event.TurnSettled{Name: turn.Name, State: string(turn.State), Reason: turn.Reason, Message: turn.Message})
	if turn.Action.forAgent() {
		message := "turn " + turn.Name
		if turn.Message != "" {
			message += ": " + turn.Message
		}
		t.notify(turn.State == Failed, "Turn"+string(turn.State), message)
	}
}

func (t *Thread) holdQueued(why Problem) {
	for _, turn := range t.allOpen(Queued) {
		turn.Outcome = Outcome{Held, why}
		t.save(turn)
	}
}

// requeue is only for an entry that the bridge rejected, or that provably never reached it.
func (t *Thread) requeue(turn *Turn) {
	if t.state.Stop != nil {
		t.end(turn, *t.state.Stop)
		return
	}
	turn.Outcome, turn.StartedAt = Outcome{State: Queued}, time.Time{}
	turn.TurnID, turn.Accepted, turn.Attempt = "", false, 0
	t.save(turn)
}
