package modelserver

import "time"

// fault is a way in which a reply goes wrong. The package's comment explains each.
type fault string

const (
	faultLimit    fault = "limit"
	faultRefuse   fault = "refuse"
	faultOverload fault = "overload"
	faultCut      fault = "cut"
	faultDrop     fault = "drop"
	faultHTML     fault = "html"
	faultNothing  fault = "nothing"
	faultBlank    fault = "blank"
)

var faults = []fault{faultLimit, faultRefuse, faultOverload, faultCut, faultDrop, faultHTML, faultNothing, faultBlank}

// reply is the model's next message, or with a status its refusal of the request.
type reply struct {
	status  int
	thought string
	text    string
	pause   time.Duration
	calls   []call

	fault fault
	// once, if set, names the step, whose fault happens only the first time that it is played.
	once string
	// after is the text of another reply, for which this one waits.
	after string
}

// stopReason picks among a dialect's names for the ways that a reply ends.
func (r reply) stopReason(answered, called, atLimit, refused string) string {
	switch {
	case r.fault == faultLimit:
		return atLimit
	case r.fault == faultRefuse:
		return refused
	case len(r.calls) > 0:
		return called
	}
	return answered
}

// wholeCalls leaves out the last call if a fault cuts it off.
func (r reply) wholeCalls() []call {
	if r.fault == "" || len(r.calls) == 0 {
		return r.calls
	}
	return r.calls[:len(r.calls)-1]
}

// written is as much of a call's input as the model gets to write.
func (r reply) written(c call) string {
	input := c.freeform
	if input == "" {
		input = encode(c.arguments)
	}
	if r.fault != "" && c.id == r.calls[len(r.calls)-1].id {
		return input[:len(input)*3/4]
	}
	return input
}
