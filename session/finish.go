package session

import (
	"cmp"
	"slices"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/conversation"
)

// ending keeps entries running until their work is listed and pushed, so that Ready means pushed.
type ending struct {
	conversation.Outcome
	Turns []string `json:"turns"`
	// Push says that the work must reach its branch, even if that takes another pod.
	Push   bool   `json:"push,omitzero"`
	Branch string `json:"branch,omitzero"`
}

// conclude ends the entries of one turn.
func (t *Thread) conclude(turns []*conversation.Turn, outcome conversation.Outcome) {
	if len(turns) == 0 {
		return
	}
	terms, known := t.terms()
	push := outcome.State == conversation.Completed && (!known || terms.Push != nil)
	if t.state.Git == nil || t.state.Ending != nil || !t.claim.ready() && !push {
		for _, turn := range turns {
			t.end(turn, outcome)
		}
		return
	}
	t.state.Ending = &ending{Outcome: outcome, Push: push}
	for _, turn := range turns {
		t.state.Ending.Turns = append(t.state.Ending.Turns, turn.Name)
		t.queue.save(turn)
	}
}

func (t *Thread) finish() {
	terms, known := t.terms()
	if !known {
		return
	}
	ending, task := t.state.Ending, &stream.Finish{}
	if push := terms.Push; ending.Push && push != nil {
		first := t.queue.named(ending.Turns[0])
		task.Push = &stream.Push{URL: t.state.Git.URL, Branch: push.Branch, Message: cmp.Or(push.Message, first.Headline, first.Name), Compose: push.Message == ""}
		ending.Branch = push.Branch
	}
	ending.Push = task.Push != nil
	t.runTask(taskFinish, "", stream.Task{Finish: task})
}

func (t *Thread) finished(result stream.TaskResult) {
	ending := t.state.Ending
	if result.Commit != "" || result.Error == "" {
		workspace := event.Workspace{Commit: result.Commit, FilesChanged: result.FilesChanged, Diff: result.Diff, DiffCut: result.DiffCut}
		for _, change := range result.Changes {
			workspace.Changes = append(workspace.Changes, event.WorkspaceChange(change))
		}
		if result.Pushed {
			workspace.Branch = ending.Branch
		}
		t.listCommands(result.Commands)
		t.emit(event.TypeWorkspace, t.queue.named(ending.Turns[0]).TurnID, workspace)
	}
	if result.Error != "" && ending.Push {
		ending.Outcome = notPushed(result.Error)
	} else if result.Error != "" {
		t.emit(event.TypeWarning, "", event.Warning{Category: event.WarningGeneral, Summary: "could not list the changed files", Details: result.Error})
	}
	t.endEnding()
}

func notPushed(cause string) conversation.Outcome {
	return failure(conversation.ReasonPushFailed, "the agent finished, but its work was not pushed: "+cause)
}

func (t *Thread) endEnding() {
	ending := t.state.Ending
	t.state.Ending = nil
	for _, name := range ending.Turns {
		if turn := t.queue.named(name); turn.State == conversation.Running {
			t.end(turn, ending.Outcome)
		}
	}
}

// delivered lists the running entries that the agent has not ended.
func (t *Thread) delivered() (turns []*conversation.Turn) {
	for _, turn := range t.queue.all(conversation.Running) {
		if t.state.Ending == nil || !slices.Contains(t.state.Ending.Turns, turn.Name) {
			turns = append(turns, turn)
		}
	}
	return turns
}
