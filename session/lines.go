package session

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
)

// applyLine takes one line of a bridge's stdout. A process speaks only for the threads that it hosts.
func (p *Pod) applyLine(line []byte) {
	line = bytes.TrimSpace(line)
	if threadID, deltas, ok := p.decoder.Decode(line); ok {
		if t := p.live(threadID); t != nil {
			t.foldDeltas(deltas)
			t.meterOutput(len(line))
		}
		return
	}
	message, err := protocol.ParseMessage(line)
	if err != nil || message.Method == protocol.MethodProviderRaw {
		return
	}
	// All that is kept of any other message comes from these, so nothing below masks again.
	message.Params, message.Result = p.masker.JSON(message.Params), p.masker.JSON(message.Result)
	if failed := message.Error; failed != nil {
		failed.Message, failed.Data = p.masker.String(failed.Message), p.masker.JSON(failed.Data)
	}
	switch {
	case message.IsRequest():
		if rejection := p.applyRequest(message); rejection != nil {
			p.rejectUntraced(message.ID, rejection)
		}
	case message.IsResponse():
		p.applyResponse(message)
	default:
		p.applyNotification(message)
	}
}

func (p *Pod) live(threadID string) *Thread {
	if t := p.threads[threadID]; t != nil && t.fold != nil {
		return t
	}
	return nil
}

func (p *Pod) applyResponse(message protocol.Message) {
	number, _ := message.IntID()
	switch t, c := p.findCall(uint64(number)); {
	case c == nil || !c.Written || c.isTask():
	case t == nil:
		p.answered(c, message.Result, message.Error)
	default:
		t.answered(c, message.Result, message.Error)
	}
}

// rejectUntraced turns down a request that any of the working agents may have made.
func (p *Pod) rejectUntraced(request jsontext.Value, rejection *protocol.Error) {
	p.reject(request, rejection)
	for _, t := range p.threads {
		if t.working() {
			t.noteReply()
		}
	}
}

func (p *Pod) applyRequest(message protocol.Message) *protocol.Error {
	var interaction protocol.InteractionParams
	var tool protocol.ToolCallParams
	var origin *protocol.Origin
	switch message.Method {
	case protocol.MethodInteractionRequest:
		err := protocol.Unmarshal(message.Params, &interaction)
		if err == nil {
			err = interaction.Validate()
		}
		if err == nil {
			err = interaction.Payload.Validate()
		}
		if subject := interaction.Payload.Subject; err == nil && subject != nil {
			err = subject.Validate()
		}
		if err != nil {
			return protocol.Errorf(protocol.CodeMethodNotFound, "invalid %s: %v", message.Method, err)
		}
		origin = &interaction.Origin
	case protocol.MethodToolCall:
		if err := protocol.Unmarshal(message.Params, &tool); err != nil || tool.Tool == "" || len(tool.Arguments) == 0 {
			return protocol.Errorf(protocol.CodeInvalidParams, "%s needs a tool and its arguments", message.Method)
		}
		origin = &tool.Origin
	default:
		return protocol.Errorf(protocol.CodeMethodNotFound, "unknown method %s", Clip(message.Method, maxHeadline))
	}
	t := p.live(origin.ThreadID)
	if origin.ThreadID == "" {
		t = p.byProviderID(origin.ProviderThreadID)
	}
	if t == nil || t.state.ProviderThreadID != origin.ProviderThreadID && t.announcedID != origin.ProviderThreadID {
		return protocol.Errorf(protocol.CodeBridgeError, "this process does not host that session")
	}
	turnID := t.requestTurn(*origin)
	switch {
	case turnID == "":
		return protocol.Errorf(protocol.CodeBridgeError, "the thread has no active turn")
	case message.Method == protocol.MethodToolCall:
		t.toolCalled(message.ID, tool)
	default:
		t.asked(message.ID, interaction, turnID)
	}
	t.state.Session.Silence = 0
	return nil
}

func (p *Pod) applyNotification(message protocol.Message) {
	switch message.Method {
	case protocol.MethodThreadIdentity:
		notify(p, message, func(t *Thread, params protocol.ThreadIdentityParams) {
			if params.ProviderThreadID != "" {
				t.identified(params.ProviderThreadID)
				t.emit(event.TypeThreadIdentity, "", nil)
			}
		})
	case protocol.MethodSessionReplaced:
		notify(p, message, func(t *Thread, params protocol.SessionReplacedParams) {
			if params.ProviderThreadID != "" {
				t.identified(string(params.ProviderThreadID))
			}
			t.replaced(params.Reason, params.ContextLost)
		})
	case protocol.MethodError:
		notify(p, message, func(t *Thread, params protocol.ErrorParams) {
			t.emit(event.TypeWarning, "", event.Warning{Category: event.WarningGeneral, Summary: params.Message})
		})
	case protocol.MethodProviderRecovery:
		p.applyHint(message)
	case protocol.MethodCancelled:
		var params protocol.CancelledParams
		if protocol.Unmarshal(message.Params, &params) == nil && len(params.RequestID) > 0 {
			for _, t := range p.threads {
				t.withdrawn(params.RequestID)
			}
		}
	}
}

// notify hands a notification to the thread that it names, and drops one that is malformed.
func notify[T any](p *Pod, message protocol.Message, handle func(*Thread, T)) {
	var about protocol.Ref
	var params T
	if protocol.Unmarshal(message.Params, &about) != nil || protocol.Unmarshal(message.Params, &params) != nil {
		return
	}
	if t := p.live(about.ThreadID); t != nil {
		handle(t, params)
	}
}

func (p *Pod) applyHint(message protocol.Message) {
	var params protocol.ProviderRecoveryParams
	if protocol.Unmarshal(message.Params, &params) != nil || !params.Known() {
		return
	}
	switch t := p.live(params.ThreadID); {
	case t != nil:
		t.unsolicitedHint(params.Hint)
	case params.ThreadID != "":
	case params.Kind == protocol.HintRestartRecommended:
		p.state.RestartWanted = true
	case params.Kind == protocol.HintAuthRequired:
		p.checkHealth()
	}
}
