package session_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/test/expect"
)

const (
	turnCompletes = `{"kind":"turn.boundary","status":"completed"}`
	turnFails     = `{"kind":"turn.boundary","status":"failed","error":{"message":"in its own words"}}`
)

func stateAndReason(turn conversation.Turn) string { return fmt.Sprint(turn.State, " ", turn.Reason) }

var _ = Describe("What the proxy saw of the model", func() {
	var w *world
	BeforeEach(func() {
		w = newWorld(2, "a", "b")
		w.add("a", conversation.Prompt)
		w.add("b", conversation.Prompt)
		w.runBut("")
	})
	called := func(calls ...stream.ModelCall) {
		for _, call := range calls {
			call.Thread = "a"
			w.record(stream.KindModelCall, expect.Must(protocol.Marshal(call)))
		}
	}
	step := func(ending stream.Ending) stream.ModelCall { return stream.ModelCall{Tools: true, Ending: ending} }
	whole := stream.ModelCall{Tools: true, Ending: stream.EndingWhole, Content: "one"}
	rejected := func(status int) stream.ModelCall {
		return stream.ModelCall{Tools: true, Ending: stream.EndingRejected, Status: status}
	}
	first := func(thread string) conversation.Turn {
		w.runBut("")
		return w.report(thread).Turns[0]
	}

	It("is told apart by a key for each thread", func() {
		for _, got := range w.seen {
			if got.Method == protocol.MethodThreadStart || got.Method == protocol.MethodTurnStart {
				Expect(got.params.Options.EnvVars).To(Equal(map[string]string{"MODEL_KEY": stream.ThreadKey(got.params.ThreadID)}))
			}
		}
		called(step(stream.EndingLimit))
		w.deltas("b", turnCompletes)
		Expect(first("b").State).To(Equal(conversation.Completed))
	})

	DescribeTable("decides how a turn ended, across a restart", func(boundary, want string, calls ...stream.ModelCall) {
		called(calls...)
		w.cycle()
		w.restartManager()
		w.deltas("a", boundary)
		Expect(stateAndReason(first("a"))).To(Equal(want))

		w.add("a", conversation.Prompt)
		w.runBut("")
		w.deltas("a", turnCompletes)
		w.runBut("")
		Expect(stateAndReason(w.report("a").Turns[1])).To(Equal("Completed "), "the next turn starts afresh")
	},
		Entry(nil, turnCompletes, "Failed OutputLimit", whole, step(stream.EndingLimit)),
		Entry(nil, turnCompletes, "Failed ModelRefused", step(stream.EndingRefused)),
		Entry(nil, turnCompletes, "Failed ModelFailed", step(stream.EndingBroken)),
		Entry(nil, turnCompletes, "Failed RateLimited", rejected(429)),
		Entry(nil, turnCompletes, "Failed NoAnswer", step(stream.EndingBlank)),
		Entry("no words after work", turnCompletes, "Completed NoAnswer", whole, step(stream.EndingBlank)),
		Entry("a retry that succeeded", turnCompletes, "Completed ", step(stream.EndingBroken), whole),
		Entry("a title after a cut answer", turnCompletes, "Failed OutputLimit", step(stream.EndingLimit), stream.ModelCall{Ending: stream.EndingWhole}),
		Entry("a cut title after a whole answer", turnCompletes, "Completed ", whole, stream.ModelCall{Ending: stream.EndingLimit}),
		Entry("a call that the agent dropped", turnCompletes, "Completed ", whole, step(stream.EndingUnknown)),
		Entry("a failure with no cause", turnFails, "Failed ModelFailed", rejected(529)),
		Entry("a failure of the agent's own", turnFails, "Failed AgentFailed", whole),
	)

	DescribeTable("stops a storm, and not an agent that waits", func(call stream.ModelCall, pause time.Duration, want string) {
		for range 30 {
			called(call)
			w.pass(pause)
		}
		Expect(stateAndReason(first("a"))).To(Equal(want))
		Expect(first("b").State).To(Equal(conversation.Running))
	},
		Entry("broken streams", step(stream.EndingBroken), 10*time.Second, "Failed NoProgress"),
		Entry("calls cut at the limit", step(stream.EndingLimit), time.Second, "Failed NoProgress"),
		Entry("a summary that keeps breaking", stream.ModelCall{Ending: stream.EndingBroken}, time.Second, "Failed NoProgress"),
		Entry("the same reply", whole, time.Second, "Failed NoProgress"),
		Entry("the same reply, as in polling", whole, 5*time.Second, "Running "),
		Entry("refusals", rejected(429), time.Second, "Failed RateLimited"),
		Entry("refusals with a back-off", rejected(429), 5*time.Second, "Running "),
	)

	It("forgives failures between which there is progress", func() {
		for i := range 100 {
			called(step(stream.EndingBroken), stream.ModelCall{Tools: true, Ending: stream.EndingWhole, Content: fmt.Sprint(i)})
		}
		Expect(first("a").State).To(Equal(conversation.Running))
	})

	It("counts a call once, whoever reports it, and names the model that answered", func() {
		reported := func(input, output int) {
			tokens := fmt.Sprintf(`{"totalTokens":%d,"inputTokens":%d,"cachedInputTokens":0,"outputTokens":%d,"reasoningOutputTokens":0}`, input+output, input, output)
			w.deltas("a", `{"kind":"usage","modelContextWindow":null,"total":`+tokens+`,"last":`+tokens+`}`)
		}
		called(stream.ModelCall{Model: "small", InputTokens: 5, OutputTokens: 1}, stream.ModelCall{Tools: true, Model: "large", InputTokens: 100, OutputTokens: 40})
		reported(100, 10)
		Expect(first("a")).To(And(HaveField("Model", "large"), HaveField("Usage", conversation.Usage{InputTokens: 105, OutputTokens: 41})))
		reported(105, 45)
		Expect(first("a").Usage.OutputTokens).To(BeEquivalentTo(41), "an agent may guess")
		reported(300, 50)
		Expect(first("a").Usage).To(Equal(conversation.Usage{InputTokens: 300, OutputTokens: 50}))
		Expect(first("b").Usage).To(BeZero())
	})

	It("spends the budget of an agent that reports nothing", func() {
		w.specs["a"].Budget.Tokens = 100
		called(stream.ModelCall{Tools: true, Ending: stream.EndingBroken, InputTokens: 100})
		Expect(stateAndReason(first("a"))).To(Equal("Failed BudgetExceeded"))
	})
})
