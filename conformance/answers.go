package conformance

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
)

// answer responds to a request of the bridge's, so that no turn waits for a user.
func (b *bridge) answer(request protocol.Message) {
	var result any
	var err error
	code := protocol.CodeInvalidParams
	switch request.Method {
	case protocol.MethodToolCall:
		result = protocol.TextToolResult(false, "This session has no dynamic tools.")
	case protocol.MethodInteractionRequest:
		result, err = b.resolve(request.Params)
	default:
		code = protocol.CodeMethodNotFound
		err = fmt.Errorf("unknown method %q", request.Method)
	}
	line, encodeErr := protocol.EncodeResult(request.ID, result)
	if err != nil {
		line, encodeErr = protocol.EncodeError(request.ID, protocol.Errorf(code, "%v", err))
	}
	if encodeErr == nil {
		b.process.send(line)
	}
}

func (b *bridge) resolve(raw jsontext.Value) (protocol.Resolution, error) {
	var params protocol.InteractionParams
	if err := protocol.Unmarshal(raw, &params); err != nil {
		return protocol.Resolution{}, err
	}
	if err := params.Validate(); err != nil {
		return protocol.Resolution{}, err
	}
	switch payload := params.Payload; payload.Kind {
	case protocol.InteractionApproval:
		for _, allow := range []string{protocol.DecisionAllowOnce, protocol.DecisionAllowForSession} {
			if b.cfg.Approve && slices.Contains(payload.AvailableDecisions, allow) {
				return payload.Decide(allow)
			}
		}
		return payload.Decide(protocol.DecisionDeny)
	case protocol.InteractionQuestion:
		answers := map[string]protocol.Answer{}
		for _, question := range payload.Questions {
			answers[question.ID] = protocol.Answer{FreeText: "ok"}
			if len(question.Options) > 0 {
				answers[question.ID] = protocol.Answer{Selected: []string{question.Options[0].Value}}
			}
		}
		return payload.AnswerQuestions(answers)
	case protocol.InteractionSecret:
		return protocol.SecretResolution(false), nil
	default:
		return payload.AnswerValue(jsontext.Value("null"))
	}
}
