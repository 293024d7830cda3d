package bridgetest

import (
	"slices"
	"strings"

	"bobbin.dev/bobbin/protocol"
)

// Turn is what a bridge said and asked in one turn.
type Turn struct {
	Deltas []protocol.Delta
	Asked  []protocol.InteractionPayload
}

// Of gives the deltas of one kind.
func (t Turn) Of(kind protocol.DeltaKind) []protocol.Delta {
	return slices.DeleteFunc(slices.Clone(t.Deltas), func(d protocol.Delta) bool { return d.Kind != kind })
}

// Boundary is the turn's end, or nil.
func (t Turn) Boundary() *protocol.Delta {
	if ends := t.Of(protocol.KindTurnBoundary); len(ends) > 0 {
		return &ends[0]
	}
	return nil
}

// Status is how it ended.
func (t Turn) Status() string { return t.Boundary().Status }

// Said is the text that was streamed on the channels.
func (t Turn) Said(channels ...string) (text string) {
	for _, d := range t.Of(protocol.KindTextDelta) {
		if slices.Contains(channels, d.Channel) {
			text += d.Text
		}
	}
	return text
}

// Text is the agent's messages.
func (t Turn) Text() string { return t.Said(protocol.ChannelAgentMessage) }

// Closed gives the closes of one type of item.
func (t Turn) Closed(itemType string) []protocol.Delta {
	return slices.DeleteFunc(t.Of(protocol.KindItemClose), func(d protocol.Delta) bool { return d.Item.Type != itemType })
}

func (t Turn) String() (lines string) {
	for _, d := range t.Deltas {
		if line, _ := d.AppendJSON(nil); !strings.HasPrefix(d.Text, "word") {
			lines += string(line[:min(len(line), 420)]) + "\n"
		}
	}
	return lines
}
