package main

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// One of Codex's turns is one run of the main agent. Its sub-agents and its commands can outlive that,
// and a goal starts the next run at once. Bobbin's turn lasts through all of it.

// subAgent is a Codex thread of its own.
type subAgent struct {
	label string
	// turnID is set while it is at work.
	turnID      string
	lastMessage string
}

func (s *session) runStarted(turnID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turnID = turnID
	s.answered = false
	s.Resumed()
}

func (s *session) runEnded(n notification) {
	clear(s.streamed)
	switch n.Turn.Status {
	case protocol.StatusFailed:
		s.fail(n.Turn.Error.failure())
	case protocol.StatusCompleted:
		s.leaveCommandsRunning()
		s.mu.Lock()
		s.answered = true
		s.mu.Unlock()
		s.endIfDone()
	default:
		s.End(n.Turn.Status, n.Turn.ID)
	}
}

// endIfDone ends the turn if the main agent has answered, and nothing else holds it open.
func (s *session) endIfDone() {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !s.answered:
	case s.pursuing && !s.Planning() && !s.delegating():
		s.MayGoOn(s.turnID)
	default:
		s.Answered(s.turnID)
	}
}

func (s *session) delegating() bool {
	for id := range s.subAgents {
		if _, open := s.Item(id); open {
			return true
		}
	}
	return false
}

// fail stops the sub-agents too, since nobody would judge their requests or save their work.
func (s *session) fail(failure agent.Failure) {
	for id, sub := range s.subAgents {
		if sub.turnID != "" {
			params := agent.Object{"threadId": id, "turnId": sub.turnID}
			go func() { _ = s.rpc.RequestThen("turn/interrupt", params, func(jsontext.Value, error) {}) }() // A dead child has none.
		}
	}
	s.Fail(failure)
}

func backgroundID(commandID string) string { return commandID + "-background" }

// leaveCommandsRunning turns each command that the agent did not wait for into a background task.
func (s *session) leaveCommandsRunning() {
	for id := range s.commands {
		if command, open := s.Item(id); open {
			s.commands[id] = true
			s.Close(id, command, false, "")
			s.LeftRunning(backgroundID(id), protocol.ItemCommand, command.Command)
		}
	}
}

// commandEndedLate closes a command's background task, if it has one.
func (s *session) commandEndedLate(it item, failed bool) bool {
	if !s.commands[it.ID] {
		return false
	}
	delete(s.commands, it.ID)
	status := protocol.StatusCompleted
	if failed {
		status = protocol.StatusFailed
	}
	s.BackgroundEnded(backgroundID(it.ID), status, it.Output)
	s.endIfDone()
	return true
}

// delegate opens the item of a sub-agent that is new.
func (s *session) delegate(threadID, label string) {
	if threadID != "" && s.subAgents[threadID] == nil {
		s.subAgents[threadID] = &subAgent{label: cmp.Or(label, "Sub-agent")}
		s.openDelegation(threadID)
	}
}

func (s *session) openDelegation(threadID string) {
	s.Open(threadID, "", protocol.Item{Type: protocol.ItemDelegation, ChildRef: threadID, Label: s.subAgents[threadID].label, Background: true})
}

// fromSubAgent nests a sub-agent's work under its item, and makes its last message the summary.
func (s *session) fromSubAgent(method string, n notification) {
	if method == "turn/started" {
		s.delegate(n.ThreadID, "")
	}
	sub := s.subAgents[n.ThreadID]
	if sub == nil {
		return
	}
	switch method {
	case "turn/started":
		sub.turnID = n.Turn.ID
		s.openDelegation(n.ThreadID) // It may have been given a further task.
	case "item/started", "item/completed":
		sub.lastMessage = cmp.Or(agent.Decode[item](n.Item).Text, sub.lastMessage)
		s.itemChanged(n.Item, n.ThreadID, method == "item/completed")
	case "turn/completed":
		sub.turnID = ""
		delegation, _ := s.Item(n.ThreadID)
		s.Close(n.ThreadID, delegation, n.Turn.Status != protocol.StatusCompleted, cmp.Or(n.Turn.Error.Message, sub.lastMessage))
		// Codex does not wake an agent that has answered, so it would never hear of the failure.
		if n.Turn.Status == protocol.StatusFailed && s.hasAnswered() {
			failure := n.Turn.Error.failure()
			failure.Message = "the sub-agent " + sub.label + " failed: " + failure.Message
			s.fail(failure)
		}
		s.endIfDone()
	}
}

func (s *session) hasAnswered() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.answered
}
