package session

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
)

// applyLine takes one line of a bridge's stdout. A process speaks only for the threads that it hosts.
func (c *Claim) applyLine(line []byte) {
	line = bytes.TrimSpace(line)
	if threadID, deltas, ok := c.decoder.Decode(line); ok {
		if t := c.live(threadID); t != nil {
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
	message.Params = c.masker.JSON(message.Params)
	message.Result = c.masker.JSON(message.Result)
	if failed := message.Error; failed != nil {
		failed.Message = c.masker.String(failed.Message)
		failed.Data = c.masker.JSON(failed.Data)
	}
	switch {
	case message.IsRequest():
		if rejection := c.applyRequest(message); rejection != nil {
			c.rejectUntraced(message.ID, rejection)
		}
	case message.IsResponse():
		c.applyResponse(message)
	default:
		c.applyNotification(message)
	}
}

func (c *Claim) live(threadID string) *Thread {
	if t := c.threads[threadID]; t != nil && t.fold != nil {
		return t
	}
	return nil
}

func (c *Claim) applyResponse(message protocol.Message) {
	number, _ := message.IntID()
	switch t, pending := c.findCall(uint64(number)); {
	case pending == nil || !pending.Written || pending.isTask():
	case t == nil:
		c.answered(pending, message.Result, message.Error)
	default:
		t.answered(pending, message.Result, message.Error)
	}
}

// rejectUntraced turns down a request that any of the working agents may have made.
func (c *Claim) rejectUntraced(request jsontext.Value, rejection *protocol.Error) {
	c.reject(request, rejection)
	for _, t := range c.threads {
		if t.working() {
			t.noteReply()
		}
	}
}

func (c *Claim) applyRequest(message protocol.Message) *protocol.Error {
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
		return protocol.Errorf(protocol.CodeMethodNotFound, "unknown method %s", conversation.Clip(message.Method, maxHeadline))
	}
	t := c.live(origin.ThreadID)
	if origin.ThreadID == "" {
		t = c.byProviderID(origin.ProviderThreadID)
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

func (c *Claim) applyNotification(message protocol.Message) {
	switch message.Method {
	case protocol.MethodThreadIdentity:
		notify(c, message, func(t *Thread, params protocol.ThreadIdentityParams) {
			if params.ProviderThreadID != "" {
				t.identified(params.ProviderThreadID)
				t.emit(event.TypeThreadIdentity, "", nil)
			}
		})
	case protocol.MethodSessionReplaced:
		notify(c, message, func(t *Thread, params protocol.SessionReplacedParams) {
			if params.ProviderThreadID != "" {
				t.identified(string(params.ProviderThreadID))
			}
			t.replaced(params.Reason, params.ContextLost)
		})
	case protocol.MethodError:
		notify(c, message, func(t *Thread, params protocol.ErrorParams) {
			t.emit(event.TypeWarning, "", event.Warning{Category: event.WarningGeneral, Summary: params.Message})
		})
	case protocol.MethodProviderRecovery:
		c.applyHint(message)
	case protocol.MethodCancelled:
		var params protocol.CancelledParams
		if protocol.Unmarshal(message.Params, &params) == nil && len(params.RequestID) > 0 {
			for _, t := range c.threads {
				t.withdrawn(params.RequestID)
			}
		}
	}
}

// notify hands a notification to the thread that it names, and drops one that is malformed.
func notify[T any](c *Claim, message protocol.Message, handle func(*Thread, T)) {
	var about protocol.Ref
	var params T
	if protocol.Unmarshal(message.Params, &about) != nil || protocol.Unmarshal(message.Params, &params) != nil {
		return
	}
	if t := c.live(about.ThreadID); t != nil {
		handle(t, params)
	}
}

func (c *Claim) applyHint(message protocol.Message) {
	var params protocol.ProviderRecoveryParams
	if protocol.Unmarshal(message.Params, &params) != nil || !params.Known() {
		return
	}
	switch t := c.live(params.ThreadID); {
	case t != nil:
		t.unsolicitedHint(params.Hint)
	case params.ThreadID != "":
	case params.Kind == protocol.HintRestartRecommended:
		c.state.RestartWanted = true
	case params.Kind == protocol.HintAuthRequired:
		c.checkHealth()
	}
}
