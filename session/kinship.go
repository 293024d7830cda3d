package session

import (
	"slices"

	"bobbin.dev/bobbin/conversation"
)

// Kinship says how far a new Thread's entries show it to be this conversation.
type Kinship int

// The degrees, from the weakest.
const (
	// Unrelated entries differ from one that was delivered, or share none with a conversation that has some.
	Unrelated Kinship = iota
	// Compatible entries contradict nothing, but anybody could have written them.
	Compatible
	// Unreadable entries may prove it, once the ConfigMap of a delivered prompt can be read.
	Unreadable
	// Proven entries have the text of a prompt that was delivered, and contradict nothing.
	Proven
)

// Kinship compares entries with those that the conversation has delivered.
func (t *Thread) Kinship(entries []conversation.Entry) Kinship {
	kinship := Unrelated
	if len(entries) == 0 || !slices.ContainsFunc(t.queue.ordered, leftQueue) {
		kinship = Compatible
	}
	for i := range entries {
		turn := t.queue.named(entries[i].Name)
		if turn == nil || !leftQueue(turn) {
			continue
		}
		if turn.Hash != entries[i].Hash {
			return Unrelated
		}
		kinship = max(kinship, evidence(&entries[i], turn))
	}
	return kinship
}

func leftQueue(turn *conversation.Turn) bool {
	return turn.State != conversation.Queued && turn.State != conversation.Held && turn.State != conversation.Withdrawn
}

// evidence weighs an entry that has the hash of a delivered turn. The hash of a prompt from a ConfigMap
// covers only the ConfigMap's name, so its text is compared with the start that the turn has kept.
func evidence(entry *conversation.Entry, turn *conversation.Turn) Kinship {
	switch {
	case entry.Inline:
		return Proven
	case entry.Missing.Reason != "":
		return Unreadable
	case entry.Prompt != "" && headline(entry.Prompt) == turn.Headline:
		return Proven
	}
	return Compatible
}
