package simulation

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/protocol"
	. "bobbin.dev/bobbin/test/expect"
)

// What a turn does is the last word of its name. The last two never end unless they are stopped.
const (
	works  = "works"
	fails  = "fails"
	spends = "spends"
	hangs  = "hangs"
)

const (
	budget  = 1000
	silence = time.Minute
)

// A bridge answers everything at once, and takes its time over turns.
type bridge struct {
	*pod
	// turns names the open turn of each thread.
	turns map[string]string
	// used says that it has had a prompt, or has removed a workspace.
	used bool
}

func (b *bridge) take(command stream.Command) {
	if task := command.Task; task != nil {
		b.used = b.used || task.Remove
		b.record(stream.KindTaskDone, Must(protocol.Marshal(stream.TaskResult{ID: task.ID, Path: "/work"})))
		return
	}
	request := Must(protocol.ParseMessage(command.Line))
	var params protocol.TurnStartParams
	Expect(protocol.Unmarshal(request.Params, &params)).To(Succeed())
	var result any
	switch request.Method {
	case protocol.MethodInitialize:
		result = jsontext.Value(`{"protocolVersion":2,"capabilities":{"grammarVersions":[3,3],"sessionRestore":true}}`)
	case protocol.MethodThreadStart, protocol.MethodThreadResume:
		result = protocol.Identity{ProviderThreadID: "of-" + params.ThreadID}
	case protocol.MethodTurnStart:
		b.begin(params)
	case protocol.MethodThreadStop:
		delete(b.turns, params.ThreadID)
		b.say(params.ThreadID, `{"kind":"session.ended"}`)
	}
	b.record(stream.KindOutput, Must(protocol.EncodeResult(request.ID, result)))
}

func (b *bridge) say(thread, delta string) {
	params := map[string]any{"threadId": thread, "deltas": []jsontext.Value{jsontext.Value(delta)}}
	b.record(stream.KindOutput, Must(protocol.EncodeNotification(protocol.MethodThreadDelta, params)))
}

func (b *bridge) begin(params protocol.TurnStartParams) {
	thread := params.ThreadID
	name := protocol.PromptText(params.Input)
	b.used = true
	b.turns[thread] = name
	b.prompts[name] = append(b.prompts[name], b.now())
	b.say(thread, fmt.Sprintf(`{"kind":"input.accepted","clientRequestId":%q}`, params.ClientRequestID))
	b.say(thread, `{"kind":"turn.open"}`)
	b.work(thread, name, b.now().Add(b.upTo(slowestTurn)))
}

func (b *bridge) work(thread, name string, until time.Time) {
	b.after(min(stream.TickInterval, max(until.Sub(b.now()), stream.TickInterval/2)), func() {
		if b.gone || b.turns[thread] != name {
			return
		}
		b.record(stream.KindTick, nil)
		switch kind := kindOf(name); {
		case b.now().Before(until) || kind == hangs:
		case kind == spends:
			tokens := fmt.Sprintf(`{"totalTokens":%d,"inputTokens":%[1]d,"cachedInputTokens":0,"outputTokens":0,"reasoningOutputTokens":0}`, budget)
			b.say(thread, `{"kind":"usage","modelContextWindow":null,"total":`+tokens+`,"last":`+tokens+`}`)
		case kind == fails:
			b.end(thread, protocol.StatusFailed)
		default:
			b.end(thread, protocol.StatusCompleted)
		}
		b.work(thread, name, until)
	})
}

func (b *bridge) end(thread, status string) {
	delete(b.turns, thread)
	b.say(thread, fmt.Sprintf(`{"kind":"turn.boundary","status":%q}`, status))
}

func kindOf(turn string) string { return turn[strings.LastIndex(turn, "-")+1:] }
