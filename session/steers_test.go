package session_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
)

var _ = Describe("A running turn", func() {
	const idle, running = `{"kind":"turn.mainRun","state":"idle"}`, `{"kind":"turn.mainRun","state":"running"}`
	var w *world
	BeforeEach(func() {
		w = newWorld(1, "a")
		w.specs["a"].Model = "large"
		w.specs["a"].Offers = conversation.Offers{Models: []string{"large", "small"}, PlanMode: true}
		w.specs["a"].Timeouts.Background = 5 * time.Minute
		w.add("a", conversation.Prompt)
		w.runBut("")
	})
	turns := func() (outcomes []string) {
		w.runBut("")
		for _, turn := range w.report("a").Turns {
			outcomes = append(outcomes, stateAndReason(turn))
		}
		return outcomes
	}
	addPlanOnSmall := func(action conversation.Action) {
		w.add("a", action)
		w.specs["a"].Entries[1].Model = "small"
		w.specs["a"].Entries[1].Plan = true
	}
	// addUnread has the bridge take a steer, and never confirm that the agent read it.
	addUnread := func() {
		w.add("a", conversation.Steer)
		w.runBut(protocol.MethodTurnSteer)
		w.print(protocol.EncodeResult(w.take(0).ID, nil))
	}

	It("tells a steer that an interrupt discarded from one that was read", func() {
		w.add("a", conversation.Steer)
		w.runBut("")
		addUnread()
		w.add("a", conversation.Interrupt)
		Expect(turns()).To(Equal([]string{"Interrupted Interrupted", "Interrupted Interrupted", "Interrupted NotRead", "Completed "}))
	})

	It("keeps its own failure as the thread's trouble, and not its unread steer's", func() {
		addUnread()
		w.deltas("a", turnFails)
		Expect(turns()).To(Equal([]string{"Failed AgentFailed", "Failed NotRead"}))
		Expect(w.report("a").Trouble.Reason).To(Equal("AgentFailed"))
	})

	It("gives a steer its own model and mode, and says so", func() {
		addPlanOnSmall(conversation.Steer)
		w.runBut("")
		Expect(w.seen[len(w.seen)-1].params.Options).To(And(HaveField("Model", "large"), HaveField("PromptMode", "")))
		w.deltas("a", turnCompletes)
		Expect(turns()).To(Equal([]string{"Completed ", "Completed ChoicesIgnored"}))
		Expect(w.report("a").Turns[1]).To(And(HaveField("Model", "large"), HaveField("Message", HaveSuffix("model, plan mode"))))
	})

	It("leaves a late steer its choices, and says that it ran alone", func() {
		w.deltas("a", turnCompletes)
		addPlanOnSmall(conversation.Steer)
		w.runBut("")
		w.deltas("a", turnCompletes)
		Expect(turns()).To(Equal([]string{"Completed ", "Completed "}))
		Expect(w.report("a").Turns[1]).To(And(HaveField("Model", "small"), HaveField("Message", HaveSuffix("a turn of its own"))))
	})

	It("does not take a prompt with other choices while it is open for background work", func() {
		w.deltas("a", idle)
		addPlanOnSmall(conversation.Prompt)
		Expect(turns()).To(Equal([]string{"Running ", "Queued "}))
	})

	It("waits for background work from the latest answer until a deadline", func() {
		for _, delta := range []string{idle, running, idle} {
			w.deltas("a", delta)
			w.pass(4 * time.Minute)
			Expect(turns()).To(Equal([]string{"Running "}))
		}
		w.pass(time.Minute)
		Expect(turns()).To(Equal([]string{"Failed BackgroundTimeout"}))
	})
})
