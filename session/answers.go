package session

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
)

// Response is a person's answer to an Ask.
type Response struct {
	By string
	// Decision answers an approval. Deny refuses any ask.
	Decision string
	Answers  map[string]protocol.Answer
	Value    jsontext.Value
	Stored   bool
}

// Respond gives a person's answer. One to an ask that is no longer open counts for nothing, and one
// that does not fit its ask denies it, since an answer is final.
func (t *Thread) Respond(id string, response Response) {
	ask := t.findAsk(func(ask *Ask) bool { return ask.ID == id && !ask.AskedAt.IsZero() })
	if ask == nil {
		return
	}
	outcome, decision := event.Interaction{Status: event.InteractionResolved, By: response.By}, cmp.Or(response.Decision, "answered")
	resolution, err := t.resolution(ask, response)
	switch {
	case response.Decision == protocol.DecisionDeny:
		t.refuse(ask, outcome)
	case err != nil:
		outcome.Reason, decision = "the answer was refused: "+err.Error(), protocol.DecisionDeny
		t.refuse(ask, outcome)
	default:
		t.resolve(ask, outcome, resolution)
	}
	if turn := t.turns[ask.Turn]; turn != nil && len(turn.Answers) < maxAnswers {
		turn.Answers = append(turn.Answers, Answered{Summary: ask.Summary, Decision: decision, By: response.By, At: t.pod.now})
		t.save(turn)
	}
}

func (t *Thread) resolution(ask *Ask, response Response) (protocol.Resolution, error) {
	switch payload := ask.Payload; {
	case slices.Contains(ask.NotBy, response.By):
		return protocol.Resolution{}, fmt.Errorf("%s wrote the prompt", response.By)
	case payload.Kind == protocol.InteractionApproval:
		return payload.Decide(response.Decision)
	case payload.Kind == protocol.InteractionQuestion:
		return payload.AnswerQuestions(response.Answers)
	case payload.Kind == protocol.InteractionSecret:
		return protocol.SecretResolution(response.Stored), nil
	default:
		return payload.AnswerValue(response.Value)
	}
}

func (t *Thread) allow(ask *Ask) {
	resolution, err := ask.Payload.Decide(protocol.DecisionAllowOnce)
	if err != nil {
		// Then judge has seen that this one is available.
		resolution, _ = ask.Payload.Decide(protocol.DecisionAllowForSession)
	}
	t.resolve(ask, event.Interaction{Status: event.InteractionResolved, Reason: "allowed by the mode " + t.state.Session.Authority.Mode}, resolution)
}

func (t *Thread) deny(ask *Ask, status, why string) {
	if status != event.InteractionInterrupted {
		t.notify(true, "RequestDenied", ask.Summary+": "+why)
	}
	t.refuse(ask, event.Interaction{Status: status, Reason: why})
}

// refuse says no in the way that the ask allows.
func (t *Thread) refuse(ask *Ask, outcome event.Interaction) {
	code := protocol.CodeBridgeError
	switch ask.Payload.Kind {
	case protocol.InteractionSecret:
		t.resolve(ask, outcome, protocol.SecretResolution(false))
		return
	case protocol.InteractionApproval:
		if resolution, err := ask.Payload.Decide(protocol.DecisionDeny); err == nil {
			t.resolve(ask, outcome, resolution)
			return
		}
		code = protocol.CodeInvalidParams
	}
	t.reject(ask.Request, protocol.Errorf(code, "denied: %s", cmp.Or(outcome.Reason, "a person declined")))
	outcome.Resolution = encode(protocol.Resolution{Decision: protocol.DecisionDeny})
	t.closeAsk(ask, outcome)
}

func (t *Thread) resolve(ask *Ask, outcome event.Interaction, resolution protocol.Resolution) {
	t.reply(ask.Request, resolution)
	outcome.Resolution = encode(resolution)
	t.closeAsk(ask, outcome)
}

func (t *Thread) closeAsk(ask *Ask, outcome event.Interaction) {
	t.state.Asks = slices.DeleteFunc(t.state.Asks, func(other *Ask) bool { return other == ask })
	t.emitLifecycle(ask, outcome)
	t.touch()
}

func (t *Thread) emitLifecycle(ask *Ask, change event.Interaction) {
	var shown map[string]jsontext.Value
	_ = protocol.Unmarshal(encode(ask.Payload), &shown) // it was just encoded
	delete(shown, "availableDecisions")
	delete(shown, "data")
	change.ID, change.ItemID, change.Summary, change.Payload = ask.ID, ask.ItemID, ask.Summary, encode(shown)
	t.emit(event.TypeInteraction, ask.TurnID, change)
}

// closeAsks ends every request and tool call of a turn that is over.
func (t *Thread) closeAsks(why string) {
	for _, ask := range slices.Clone(t.state.Asks) {
		t.deny(ask, event.InteractionInterrupted, why)
	}
	for _, c := range slices.Clone(t.state.Calls) {
		if c.Method == taskTool {
			t.cancelTask(c)
			t.reply(c.Request, protocol.TextToolResult(false, "cancelled: "+why))
		}
	}
}

func (t *Thread) expireAsks() {
	limit := t.spec.Timeouts.Interaction
	for _, ask := range slices.Clone(t.state.Asks) {
		if t.passed(ask.AskedAt, limit) {
			t.deny(ask, event.InteractionExpired, "nobody answered in "+limit.String())
		}
	}
}

// withdrawn ends a request that the bridge no longer wants answered.
func (t *Thread) withdrawn(request jsontext.Value) {
	if ask := t.findAsk(func(ask *Ask) bool { return bytes.Equal(ask.Request, request) }); ask != nil {
		t.closeAsk(ask, event.Interaction{Status: event.InteractionInterrupted, Reason: "the agent withdrew it"})
	}
	if c := t.findCall(func(c *call) bool { return c.Method == taskTool && bytes.Equal(c.Request, request) }); c != nil {
		t.cancelTask(c)
	}
}
