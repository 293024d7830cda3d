package main

import (
	"cmp"
	"slices"
	"strings"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// A result ends one run of the main agent, and not the turn. Sub-agents run in the background by
// default, and the end of each starts another run. Claude Code says "idle" once all of that is over. It
// does not wait for a background command.

// task is work in the background.
type task struct {
	ID          string `json:"task_id"`
	Type        string `json:"task_type"`
	Description string `json:"description"`
}

func (t task) isCommand() bool { return t.Type == "local_bash" }

func (s *session) tasksChanged(tasks []task) {
	s.tasks = tasks
	for _, t := range tasks {
		if t.isCommand() {
			s.LeftRunning(t.ID, protocol.ItemCommand, t.Description)
		} else {
			s.LeftRunning(t.ID, protocol.ItemDelegation, t.Description)
		}
	}
}

var resultCategories = map[string]string{
	"error_max_turns": "max-turns", "error_max_budget_usd": "budget-exceeded", "prompt_too_long": "context-window-exceeded",
	"refusal": "policy",
}

func (s *session) result(m message) {
	s.settleUsage(m)
	s.failure = nil
	switch {
	case strings.HasPrefix(m.Reason, "aborted"):
		s.End(protocol.StatusInterrupted, "")
	case m.IsError:
		category := cmp.Or(resultCategories[m.Subtype], resultCategories[m.Reason], resultCategories[m.StopReason])
		if s.cutShort {
			category = "max-output-tokens"
		}
		s.failure = &agent.Failure{Message: cmp.Or(m.Result, strings.Join(m.Errors, "\n")), Status: m.APIStatus, Category: category}
	case slices.ContainsFunc(s.tasks, func(t task) bool { return !t.isCommand() }):
		s.Idle()
	}
	s.cutShort = false
}

func (s *session) wentIdle() {
	clear(s.streamed)
	clear(s.withdraw)
	clear(s.announced)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case len(s.unread) > 0: // A steer is on its way, and starts another run.
	case s.failure != nil:
		s.Fail(*s.failure)
	default:
		s.Answered(s.checkpoint)
	}
}
