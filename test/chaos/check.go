// Package chaos runs threads under random faults, and checks what came of them.
package chaos

import (
	"bytes"
	"fmt"
	"strings"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/test/puppet/record"
)

// words is how many each turn streams.
const words = 12

// Prompt is the puppet's orders for the turn of a name. The bridge says the name back, and then counts.
func Prompt(name string) string { return fmt.Sprintf("%s\ncount %d 8", name, words) }

// counted is what the puppet says when it counts to last.
func counted(last int) string {
	var text strings.Builder
	for n := 1; n <= last; n++ {
		fmt.Fprint(&text, n, " ")
	}
	return text.String()
}

// Evidence is every account of one thread.
type Evidence struct {
	// Asked names the turns that the API server accepted.
	Asked []string
	// Bridge is the bridge's own record, which may cover other threads too. Turn names are unique across them.
	Bridge []record.Request
	Stored []event.Event
	// Followed is what a follower got, live, unless the thread was Unfollowed.
	Followed   []event.Event
	Unfollowed bool
	// Shown has each status that a watch saw.
	Shown []v1alpha1.ThreadStatus
}

// Verdict lists what is wrong, and counts the turns by how they ended.
type Verdict struct {
	Faults   []string
	Outcomes map[string]int
}

func (v *Verdict) fault(format string, args ...any) {
	v.Faults = append(v.Faults, fmt.Sprintf(format, args...))
}

// Check compares the accounts with each other.
func Check(e Evidence) Verdict {
	v := Verdict{Outcomes: map[string]int{}}
	settled, text := v.readStore(e.Stored)
	v.checkTurns(e, settled, text)
	v.checkFollower(e)
	for _, status := range e.Shown {
		if status.LastSequence > int64(len(e.Stored)) {
			v.fault("status showed event %d, which is not stored", status.LastSequence)
			continue
		}
		for _, recent := range status.RecentEvents {
			if stored := e.Stored[recent.Sequence-1]; string(stored.Type) != recent.Type {
				v.fault("status showed event %d as %s, and it is stored as %s", recent.Sequence, recent.Type, stored.Type)
			}
		}
		for _, turn := range status.Turns {
			if turn.EndTime != nil && string(turn.State) != settled[turn.Name].State {
				v.fault("status showed %s as %s, and the store has it as %q", turn.Name, turn.State, settled[turn.Name].State)
			}
		}
	}
	return v
}

// readStore gives how each turn ended, and the text that it streamed.
func (v *Verdict) readStore(stored []event.Event) (settled map[string]event.TurnSettled, text map[string]string) {
	settled, text = map[string]event.TurnSettled{}, map[string]string{}
	var current string
	for i, e := range stored {
		if e.Sequence != int64(i+1) {
			v.fault("a gap or a repeat: event %d has the number %d", i+1, e.Sequence)
			break
		}
		switch e.Type {
		case event.TypeTurnRequested:
			requested, _ := event.Decode[event.TurnRequested](e)
			current = requested.Name
		case event.TypeTurnSettled:
			end, _ := event.Decode[event.TurnSettled](e)
			if earlier, ok := settled[end.Name]; ok && earlier.State != end.State {
				v.fault("%s ended as %s and as %s", end.Name, earlier.State, end.State)
			}
			settled[end.Name] = end
		case event.TypeAgentMessageDelta:
			text[current] += e.Delta
		}
	}
	return settled, text
}

func (v *Verdict) checkTurns(e Evidence, settled map[string]event.TurnSettled, text map[string]string) {
	received, ended := map[string]int{}, map[string]string{}
	for _, request := range e.Bridge {
		if fields := request.Fields(); request.Method == record.Ended {
			ended[fields.Prompt] = fields.Status
		} else if fields.Input != nil {
			received[protocol.PromptText(fields.Input)]++
		}
	}
	whole := counted(words)
	for _, name := range e.Asked {
		end, prompt := settled[name], Prompt(name)
		v.Outcomes[strings.TrimSpace(end.State+" "+end.Reason)]++
		switch completed := end.State == string(v1alpha1.TurnCompleted); {
		case received[prompt] > 1:
			v.fault("%s was delivered %d times", name, received[prompt])
		case end.State == "":
			v.fault("%s is unaccounted for", name)
		case !completed && end.Message == "":
			v.fault("%s ended as %s with no cause", name, end.State)
		case completed && ended[prompt] != protocol.StatusCompleted:
			v.fault("%s is stored as completed, but the bridge never completed it", name)
		case completed && text[name] != whole, !strings.HasPrefix(whole, text[name]):
			v.fault("%s has lost or repeated text: %q", name, text[name])
		}
	}
}

func (v *Verdict) checkFollower(e Evidence) {
	for i, followed := range e.Followed {
		if i >= len(e.Stored) || !bytes.Equal(followed.AppendJSON(nil), e.Stored[i].AppendJSON(nil)) {
			v.fault("the follower's event %d is not the stored one", i+1)
			return
		}
	}
	if len(e.Followed) < len(e.Stored) && !e.Unfollowed {
		v.fault("the follower got %d of %d events", len(e.Followed), len(e.Stored))
	}
}
