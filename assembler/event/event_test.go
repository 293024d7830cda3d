package event_test

import (
	"time"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/assembler/event"
)

var _ = DescribeTable("The canonical encoding",
	func(e event.Event, want string) {
		Expect(json.Marshal(e)).To(MatchJSON(want))
		var back event.Event
		Expect(json.Unmarshal([]byte(want), &back)).To(Succeed())
		Expect(back).To(Equal(e))
	},
	Entry("a stored stream event",
		event.Event{Sequence: 7, Time: time.Unix(1, 5e8).UTC(), Type: event.TypeCommandOutputDelta, ThreadID: "th", ProviderThreadID: "p",
			TurnID: "t", ItemID: "i", Parent: "j", Reset: true},
		`{"type":"item/commandExecution/outputDelta","sequence":7,"time":"1970-01-01T00:00:01.5Z","threadId":"th","providerThreadId":"p",
		"scope":{"kind":"turn","turnId":"t"},"itemId":"i","delta":"","parentToolCallId":"j","reset":true}`),
	Entry("no body", event.New(event.TypeThreadStarted, "", nil), `{"type":"thread/started","threadId":"","scope":{"kind":"thread"}}`),
	Entry("a system error", event.New(event.TypeSystemError, "", event.SystemError{Message: "m"}),
		`{"type":"system/error","threadId":"","scope":{"kind":"thread"},"message":"m"}`),
	Entry("a turn's end", event.New(event.TypeTurnCompleted, "t", event.TurnCompleted{Status: "failed"}),
		`{"type":"turn/completed","threadId":"","providerThreadId":"","scope":{"kind":"turn","turnId":"t"}, "status": "failed"}`),
)

var _ = DescribeTable("An item decodes as it was written",
	func(item event.Item) {
		e := event.New(event.TypeItemCompleted, "t", item)
		Expect([]string{e.ItemID, e.ItemType, e.Status, e.Parent}).To(Equal([]string{item.ID, item.Type, item.Status, item.Parent}))
		Expect(event.Decode[event.Item](e)).To(Equal(item))
		Expect(event.Decode[event.ItemBody](e)).To(Equal(event.ItemBody{Item: item}))
	},
	Entry("text parts", event.Item{Type: event.ItemUserMessage, ID: "i", Content: event.Texts{"hello"}}),
	Entry("lists of text", event.Item{Type: event.ItemReasoning, ID: "i", Parent: "p", Summary: event.Texts{"a", "b"}}),
	Entry("one summary", event.Item{Type: event.ItemDelegation, ID: "i", Status: "pending", Summary: event.Texts{"s"}}),
	Entry("zero values", event.Item{Type: event.ItemCommandExecution, ID: "i", Status: "failed", ExitCode: new(0.0), AggregatedOutput: new("")}),
)
