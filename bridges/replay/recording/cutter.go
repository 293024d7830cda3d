package recording

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
)

const none = -1

// step is one delta, or one whole message of another method.
type step struct {
	number  int
	message protocol.Message
	delta   *Delta
}

// cut says that the runtime acted before a step.
type cut struct {
	step     int
	action   Action
	identity protocol.Identity
	// compacted and spoke describe the turn that the cut starts.
	compacted, spoke bool
}

// cutter follows the recording's turns. A response comes too late to mark an action, since its
// notifications can precede it, so each cut goes before the first step that the action caused.
type cutter struct {
	steps   []step
	cuts    []cut
	refusal *protocol.Error

	// quiet is the first step after the last response or turn.
	quiet int

	open     bool
	turnID   string
	children map[string]bool
	// accepted is set once the open or coming turn has its input.
	accepted bool
	// opener is the turn.open of a turn that has had no input yet.
	opener int
	// interruption is the first step of the line that interrupted the last turn, until a stop's
	// response shows that the runtime asked for it.
	interruption int
}

func (c *cutter) add(number int, m protocol.Message) {
	var params struct {
		Deltas []jsontext.Value `json:"deltas"`
	}
	switch {
	case m.IsResponse():
		c.addResponse(m)
	case m.Method == protocol.MethodCancelled:
		// It names a recorded request id. A live stop withdraws the live request.
	case m.Method == protocol.MethodThreadDelta && protocol.Unmarshal(m.Params, &params) == nil:
		first := len(c.steps)
		for _, raw := range params.Deltas {
			delta := &Delta{JSON: raw}
			_ = protocol.Unmarshal(raw, delta) // A malformed delta is played as it is.
			c.follow(raw, first)
			c.steps = append(c.steps, step{number: number, delta: delta})
		}
	default:
		c.steps = append(c.steps, step{number: number, message: m})
	}
}

// cutAt keeps the cuts in order, even if the recording's order is strange.
func (c *cutter) cutAt(step int, action Action) {
	if len(c.cuts) > 0 {
		step = max(step, c.cuts[len(c.cuts)-1].step)
	}
	c.cuts = append(c.cuts, cut{step: step, action: action})
}

func (c *cutter) lastAction() Action {
	if len(c.cuts) == 0 {
		return ""
	}
	return c.cuts[len(c.cuts)-1].action
}

func (c *cutter) addResponse(m protocol.Message) {
	var result struct {
		protocol.Identity
		OK         jsontext.Value `json:"ok"`
		Checkpoint jsontext.Value `json:"providerCheckpointId"`
	}
	_ = protocol.Unmarshal(m.Result, &result) // Other results say nothing of the session.
	switch last := c.lastAction(); {
	case m.Error != nil:
		c.refusal = m.Error
	case result.ProviderThreadID != "":
		at := c.firstQuiet(protocol.MethodThreadIdentity, protocol.KindSessionReset)
		if last != "" && last != Interrupt && last != Release {
			c.cutAt(at, Release)
		}
		c.cutAt(at, Construct)
		c.cuts[len(c.cuts)-1].identity = result.Identity
		c.endTurn()
	case result.OK == nil && result.Checkpoint == nil:
		return
	case c.interruption != none:
		c.cutAt(c.interruption, Interrupt)
	case !c.open && !c.accepted && last != "" && last != Interrupt && last != Release:
		c.cutAt(c.firstQuiet("", protocol.KindSessionEnded), Release)
	}
	c.quiet = len(c.steps)
	c.interruption = none
}

// firstQuiet finds the first quiet step of a method or a kind, or else the next step.
func (c *cutter) firstQuiet(method string, kind protocol.DeltaKind) int {
	for i, s := range c.steps[c.quiet:] {
		if s.delta == nil && s.message.Method == method || s.delta != nil && s.delta.Kind == string(kind) {
			return c.quiet + i
		}
	}
	return len(c.steps)
}

// follow takes the delta that is about to become the next step. Its line began at the step first.
func (c *cutter) follow(raw jsontext.Value, first int) {
	var d protocol.Delta
	if protocol.Unmarshal(raw, &d) != nil {
		return
	}
	switch d.Kind {
	case protocol.KindInputAccepted:
		c.accept()
	case protocol.KindTurnOpen:
		c.openTurn(d)
	case protocol.KindTurnBoundary, protocol.KindProviderError, protocol.KindSessionEnded:
		if c.endsTurn(d) {
			c.endTurn()
			c.quiet = len(c.steps) + 1
			if d.Kind == protocol.KindSessionEnded || d.Status == protocol.StatusInterrupted {
				c.interruption = first
			}
		}
	}
	if (c.open || c.accepted) && c.lastAction() == Prompt {
		turn := &c.cuts[len(c.cuts)-1]
		turn.compacted = turn.compacted || d.Kind == protocol.KindContextCompacted || d.Item != nil && d.Item.Type == protocol.ItemCompaction
		turn.spoke = turn.spoke || d.Channel == protocol.ChannelAgentMessage || d.Item != nil && d.Item.Type == protocol.ItemAgentMessage
	}
}

func (c *cutter) accept() {
	// A stop ends the session, so with no construction since, that response was to something else.
	if c.lastAction() == Release {
		c.cuts = c.cuts[:len(c.cuts)-1]
	}
	switch {
	case c.accepted:
		c.cutAt(len(c.steps), Steer)
	case c.opener != none:
		c.cutAt(c.opener, Prompt)
	case !c.open:
		c.cutAt(len(c.steps), Prompt)
	}
	c.accepted = true
	c.opener = none
	c.interruption = none
}

func (c *cutter) openTurn(d protocol.Delta) {
	if d.ParentRef != "" || c.open && c.turnID != "" && d.ProviderTurnID != c.turnID {
		c.children[d.ProviderTurnID] = d.ProviderTurnID != ""
		return
	}
	if c.open {
		return
	}
	c.open = true
	c.turnID = d.ProviderTurnID
	switch last := c.lastAction(); {
	case c.accepted:
	case last == "" || last == Construct:
		// An agent opens turns unasked, but not a session's first.
		c.cutAt(len(c.steps), Prompt)
	default:
		c.opener = len(c.steps)
	}
}

func (c *cutter) endsTurn(d protocol.Delta) bool {
	switch {
	case c.children[d.ProviderTurnID]:
		return false
	case d.Kind == protocol.KindTurnBoundary:
		return c.open || c.accepted && d.ClaimIfIdle
	}
	return (c.open || c.accepted) && (d.Kind == protocol.KindSessionEnded || d.SettlesTurn)
}

func (c *cutter) endTurn() {
	c.open = false
	c.accepted = false
	c.opener = none
}

// segments cuts the steps. The first segment is always a Construct, and has whatever came before it.
func (c *cutter) segments() []Segment {
	if len(c.cuts) == 0 || c.cuts[0].action != Construct {
		c.cuts = slices.Insert(c.cuts, 0, cut{action: Construct})
	}
	c.cuts[0].step = 0
	segments := make([]Segment, len(c.cuts))
	for i, cut := range c.cuts {
		end := len(c.steps)
		if i+1 < len(c.cuts) {
			end = c.cuts[i+1].step
		}
		segments[i] = Segment{Action: cut.action, Identity: cut.identity, Lines: joinLines(c.steps[cut.step:end])}
		if cut.compacted && !cut.spoke && (i+1 == len(c.cuts) || !c.cuts[i+1].action.DuringTurn()) {
			segments[i].Action = Compact
		}
	}
	return segments
}

func joinLines(steps []step) []Line {
	var lines []Line
	for i, s := range steps {
		switch {
		case s.delta == nil:
			lines = append(lines, Line{Method: s.message.Method, IsRequest: s.message.IsRequest(), Params: s.message.Params})
		case i > 0 && steps[i-1].number == s.number:
			lines[len(lines)-1].Deltas = append(lines[len(lines)-1].Deltas, *s.delta)
		default:
			lines = append(lines, Line{Method: protocol.MethodThreadDelta, Deltas: []Delta{*s.delta}})
		}
	}
	return lines
}
