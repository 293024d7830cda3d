package session

import (
	"cmp"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/conversation"
)

// maxTitlePrompt is as much of a prompt as a title is made from.
const maxTitlePrompt = 8 << 10

// title is the spec's, or else the one that the agent or the inference service gave.
func (t *Thread) title() string { return cmp.Or(t.spec.Title, t.state.Summary.Title) }

// askForTitle names a thread after its first prompt. Nothing waits for the answer.
func (t *Thread) askForTitle(prompt string) {
	if t.claim.config.Inference && !t.state.TitleAsked && t.title() == "" && prompt != "" {
		t.state.TitleAsked = true
		t.runTask(taskTitle, "", stream.Task{Title: t.claim.masker.String(conversation.Clip(prompt, maxTitlePrompt))})
	}
}

func (t *Thread) titled(result stream.TaskResult) {
	if result.Error != "" {
		t.emit(event.TypeWarning, "", event.Warning{Category: event.WarningGeneral, Summary: "could not write a title", Details: result.Error})
	} else if title := headline(result.Text); title != "" && t.state.Summary.Title == "" {
		t.emit(event.TypeThreadName, "", event.ThreadName{ThreadName: title})
	}
}

// transcribed gives an entry its text. A restart may have it transcribed again, but never sent again.
func (t *Thread) transcribed(turn *conversation.Turn, result stream.TaskResult) {
	switch {
	case turn.State != conversation.Queued || t.inputs == nil:
	case result.Error != "" || headline(result.Text) == "":
		t.end(turn, failure(conversation.ReasonInvalidInput, "transcribing the audio: "+cmp.Or(result.Error, "it has no words")))
	default:
		t.inputs.text = result.Text
	}
}

// listCommands adds the skills and commands that the pod has found to the timeline, if they have changed.
func (t *Thread) listCommands(found []stream.Listed) {
	var list event.Commands
	for _, listed := range found {
		list.Commands = append(list.Commands, event.Command(listed))
	}
	if hash := hashText(string(encode(list))); hash != t.state.Commands && (len(found) > 0 || t.state.Commands != "") {
		t.state.Commands = hash
		t.emit(event.TypeCommands, "", list)
	}
}
