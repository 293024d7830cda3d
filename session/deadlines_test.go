package session_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
)

var _ = Describe("The watchdog, with a limit of ten minutes", func() {
	var w *world
	BeforeEach(func() {
		w = newWorld(2, "a", "b")
		w.add("a", conversation.Prompt)
		w.runBut("")
	})
	// withhold lets time pass in which the journal shows none of the new commands.
	withhold := func(elapsed time.Duration) {
		w.fold()
		w.commit()
		w.restartManager()
		w.pass(elapsed)
		w.cycle()
	}
	reasonAfter := func(elapsed time.Duration) string {
		w.pass(elapsed)
		w.runBut(protocol.MethodTurnSteer)
		return w.report("a").Turns[0].Reason
	}

	It("stands still while a command of the thread is on its way, and then goes on", func() {
		w.pass(9 * time.Minute)
		w.add("a", conversation.Steer)
		withhold(time.Hour)
		Expect(reasonAfter(50 * time.Second)).To(BeEmpty())
		Expect(reasonAfter(10 * time.Second)).To(Equal(conversation.ReasonAgentSilent))
	})

	DescribeTable("stands still while the agent waits for", func(tool string) {
		w.print(protocol.EncodeRequest(protocol.IntID(1), protocol.MethodToolCall, protocol.ToolCallParams{
			Origin: protocol.Origin{ProviderThreadID: "of-a"}, CallID: "c", Tool: tool, Arguments: []byte("{}"),
		}))
		if tool != "" {
			w.cycle()
			w.oblige(w.take(0))
		}
		withhold(time.Hour)
		Expect(reasonAfter(9 * time.Minute)).To(BeEmpty())
		Expect(reasonAfter(time.Minute)).To(Equal(conversation.ReasonAgentSilent))
	},
		Entry("a tool's result", "find"),
		Entry("the rejection of a malformed request", ""),
	)

	It("does not wait for another thread's commands", func() {
		w.add("b", conversation.Prompt)
		withhold(9 * time.Minute)
		Expect(reasonAfter(2 * time.Minute)).To(Equal(conversation.ReasonAgentSilent))
	})
})
