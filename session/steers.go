package session

import (
	"strings"

	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
)

// turnChoices are what a turn runs with. No agent changes them for a steer.
type turnChoices struct {
	conversation.Choices
	Plan bool `json:"plan,omitzero"`
}

func (t *Thread) turnChoices(entry *conversation.Entry) turnChoices {
	return turnChoices{t.choices(entry), entry.Plan}
}

// mayJoin reports whether an entry may be sent into the running turn. A turn that is open only for
// background work takes the next prompt too, unless that needs other choices.
func (t *Thread) mayJoin(turn *conversation.Turn) bool {
	s := t.state.Session
	if turn.Action != conversation.Prompt {
		return turn.Action == conversation.Steer
	}
	entry := t.entries[turn.Name]
	return s.MainRunIdle && turn == t.queue.first(conversation.Queued) && t.turnChoices(entry) == s.Chosen && len(entry.SessionOptions) == 0
}

// joinRunning gives a steer the running turn's choices, and notes those of its own that it loses.
func (t *Thread) joinRunning(turn *conversation.Turn, entry *conversation.Entry, options *protocol.Options) {
	running := t.state.Session.Chosen
	var ignored []string
	note := func(what string, differs bool) {
		if differs {
			ignored = append(ignored, what)
		}
	}
	note("model", entry.Model != "" && entry.Model != running.Model)
	note("reasoning level", entry.ReasoningLevel != "" && entry.ReasoningLevel != running.ReasoningLevel)
	note("service tier", entry.ServiceTier != "" && entry.ServiceTier != running.ServiceTier)
	note("plan mode", entry.Plan && !running.Plan)
	note("session options", len(entry.SessionOptions) > 0)
	turn.Ignored = strings.Join(ignored, ", ")

	options.Model = running.Model
	options.ReasoningLevel = running.ReasoningLevel
	options.ServiceTier = running.ServiceTier
	options.SessionOptions = nil
	options.PromptMode = ""
	if running.Plan {
		options.PromptMode = protocol.PromptModePlan
	}
	if started := t.queue.named(t.state.LastStarted); started != nil {
		turn.Model = started.Model
	}
}

// unread is the outcome of a steer whose turn was cut short before the agent took it up.
func unread(ofTurn conversation.Outcome) conversation.Outcome {
	ofTurn.Problem = because(conversation.ReasonNotRead, "the agent had not read this steer when its turn ended: "+ofTurn.Message)
	return ofTurn
}

// withFate says how a steer reached the agent, where its outcome has nothing else to say.
func withFate(turn *conversation.Turn, outcome conversation.Outcome) conversation.Outcome {
	switch {
	case outcome != conversation.Outcome{State: conversation.Completed}:
	case turn.Steered && turn.Ignored != "":
		return completedAs(conversation.ReasonChoicesIgnored, "it joined the running turn, and so ran without its own "+turn.Ignored)
	case turn.Steered:
		outcome.Message = "it joined the running turn"
	case turn.Action == conversation.Steer:
		outcome.Message = "there was no turn left to steer, so it ran as a turn of its own"
	}
	return outcome
}
