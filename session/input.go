package session

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
)

// located holds the absolute paths of an entry's attachments: first those in the workspace, then
// the files that the pod wrote.
type located struct {
	entry string
	// text is what its audio says.
	text           string
	paths, written []string
}

// input builds an entry's input, or asks the pod for what is missing.
func (t *Thread) input(entry *conversation.Entry) (input []protocol.Input, ready bool) {
	if t.inputs == nil || t.inputs.entry != entry.Name {
		t.inputs = &located{entry: entry.Name}
	}
	if entry.Action == conversation.Compact {
		return protocol.CompactInput(), true
	}
	if entry.Audio != nil && t.inputs.text == "" {
		t.runTask(taskTranscribe, entry.Name, stream.Task{Transcribe: entry.Audio})
		return nil, false
	}
	var task stream.Task
	for _, attachment := range entry.Attachments {
		if attachment.Path != "" && t.inputs.paths == nil {
			task.Locate = append(task.Locate, attachment.Path)
		} else if attachment.File != nil && t.inputs.written == nil {
			task.Write = append(task.Write, *attachment.File)
		}
	}
	if task.Locate != nil {
		task.Write = nil
	}
	if task.Locate != nil || task.Write != nil {
		t.runTask(taskAttach, entry.Name, task)
		return nil, false
	}
	input = protocol.TextInput(cmp.Or(entry.Prompt, t.inputs.text))
	paths := t.inputs.paths
	written := t.inputs.written
	for _, attachment := range entry.Attachments {
		switch {
		case attachment.Path != "":
			input = append(input, localInput(paths[0], attachment.Name()))
			paths = paths[1:]
		case attachment.File != nil:
			input = append(input, localInput(written[0], attachment.Name()))
			written = written[1:]
		default:
			input = append(input, protocol.Input{Type: protocol.InputImage, URL: attachment.ImageURL})
		}
	}
	return input, true
}

func (t *Thread) attached(turn *conversation.Turn, result stream.TaskResult) {
	entry := t.entries[turn.Name]
	if turn.State != conversation.Queued || t.inputs == nil || entry == nil {
		return
	}
	var paths, files int
	for _, attachment := range entry.Attachments {
		if attachment.Path != "" {
			paths++
		} else if attachment.File != nil {
			files++
		}
	}
	switch locating := paths > 0 && t.inputs.paths == nil; {
	case result.Error == "" && locating && result.Inside && len(result.Paths) == paths:
		t.inputs.paths = result.Paths
	case result.Error == "" && !locating && len(result.Paths) == files:
		t.inputs.written = result.Paths
	default:
		t.end(turn, failure(conversation.ReasonInvalidInput, cmp.Or(result.Error, "an attachment's path is outside the workspace")))
	}
}

func localInput(file, name string) protocol.Input {
	extension := strings.ToLower(path.Ext(name))
	if slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, extension) {
		return protocol.Input{Type: protocol.InputLocalImage, Path: file}
	}
	return protocol.Input{Type: protocol.InputLocalFile, Path: file, Name: path.Base(name)}
}
