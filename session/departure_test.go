package session_test

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/session"
)

const (
	completes = `{"kind":"turn.boundary","status":"completed"}`
	fails     = `{"kind":"turn.boundary","status":"failed"}`
)

func (w *world) states(thread string) (states []conversation.TurnState) {
	for _, turn := range w.report(thread).Turns {
		states = append(states, turn.State)
	}
	return states
}

// withoutObject does something to a thread whose object is gone, and then applies that object again.
func (w *world) withoutObject(thread string, meanwhile func(*session.Thread)) {
	spec := w.specs[thread]
	delete(w.specs, thread)
	meanwhile(w.claim.Thread(thread))
	w.runBut("")
	w.specs[thread] = spec
	w.restartManager()
	w.runBut("")
}

var _ = Describe("A turn behind one that failed", func() {
	var w *world
	BeforeEach(func() {
		w = newWorld(1, "a")
		w.add("a", conversation.Prompt)
		w.add("a", conversation.Prompt)
		w.runBut("")
	})
	fail := func() {
		w.deltas("a", fails)
		w.runBut("")
	}

	DescribeTable("runs only after a Continue", func(history func()) {
		history()
		Expect(w.states("a")).To(HaveExactElements(conversation.Failed, conversation.Held))
		w.add("a", conversation.Continue)
		w.runBut("")
		Expect(w.states("a")[1]).To(Equal(conversation.Running))
	},
		Entry("if its Thread is deleted and applied again", func() {
			fail()
			w.withoutObject("a", (*session.Thread).Delete)
		}),
		Entry("if its Thread is orphaned and restored", func() {
			fail()
			w.withoutObject("a", (*session.Thread).Orphan)
		}),
		Entry("if that one failed while the Thread was gone", func() {
			w.withoutObject("a", func(thread *session.Thread) {
				thread.Orphan()
				fail()
			})
		}),
		Entry("if that one was being stopped for a limit when the Thread was deleted", func() {
			w.pass(11 * time.Minute)
			w.runBut(protocol.MethodThreadStop)
			w.withoutObject("a", (*session.Thread).Delete)
		}),
		Entry("if it is removed and added again, twice", func() {
			fail()
			entries := slices.Clone(w.specs["a"].Entries)
			for range 2 {
				w.specs["a"].Entries = entries[:1]
				w.runBut("")
				Expect(w.states("a")[1]).To(Equal(conversation.Withdrawn))
				w.specs["a"].Entries = entries
				w.runBut("")
			}
		}),
	)

	It("runs if it is given another prompt, since it is then a new turn", func() {
		fail()
		w.specs["a"].Entries[1].Hash = "rewritten"
		w.runBut("")
		Expect(w.states("a")[1]).To(Equal(conversation.Running))
	})
})

var _ = DescribeTableSubtree("The running turn of a Thread that is gone without its finalizer", func(lose func(*world)) {
	var w *world
	BeforeEach(func() {
		w = newWorld(1, "a")
		w.specs["a"].Budget = conversation.Budget{Tokens: 100}
		w.add("a", conversation.Prompt)
		w.add("a", conversation.Prompt)
		w.runBut("")
		delete(w.specs, "a")
		lose(w)
	})
	reason := func() string {
		w.runBut("")
		return w.report("a").Turns[0].Reason
	}

	It("keeps its budget", func() {
		const tokens = `{"totalTokens":130,"inputTokens":110,"cachedInputTokens":0,"outputTokens":20,"reasoningOutputTokens":0}`
		w.deltas("a", `{"kind":"usage","modelContextWindow":null,"total":`+tokens+`,"last":`+tokens+`}`)
		Expect(reason()).To(Equal(conversation.ReasonBudgetExceeded))
	})

	It("keeps its deadline", func() {
		w.pass(9 * time.Minute)
		Expect(reason()).To(BeEmpty())
		w.pass(2 * time.Minute)
		Expect(reason()).To(Equal(conversation.ReasonAgentSilent))
	})

	It("gives a request as long as it had", func() {
		w.askApproval("a")
		w.pass(time.Minute)
		w.runBut("")
		Expect(w.report("a").Asks).To(HaveLen(1))
		w.pass(10 * time.Minute)
		w.runBut("")
		Expect(w.report("a").Asks).To(BeEmpty())
	})

	It("is the last, and then frees its session", func() {
		w.deltas("a", completes)
		w.runBut("")
		w.pass(31 * time.Minute)
		w.runBut("")
		Expect(w.states("a")).To(HaveExactElements(conversation.Completed, conversation.Queued))
		Expect(w.claim.Thread("a").Active()).To(BeFalse())
	})
},
	Entry("if the manager sees it go", func(w *world) { w.claim.Thread("a").Orphan() }),
	Entry("if the manager is down meanwhile", func(w *world) {
		w.restartManager()
		w.pass(15 * time.Second)
		w.cycle()
	}),
)

var _ = DescribeTable("A new Thread, beside a conversation that has delivered a prompt and an interrupt,", func(change func(prompt, interrupt conversation.Entry) []conversation.Entry, kinship session.Kinship) {
	w := newWorld(1, "a")
	w.add("a", conversation.Prompt)
	w.runBut("")
	w.add("a", conversation.Interrupt)
	w.runBut("")
	prompt, interrupt := w.specs["a"].Entries[0], w.specs["a"].Entries[1]
	interrupt.Prompt = ""
	Expect(w.claim.Thread("a").Kinship(change(prompt, interrupt))).To(Equal(kinship))
},
	Entry("proves nothing with no entries", func(_, _ conversation.Entry) []conversation.Entry { return nil }, session.Compatible),
	Entry("proves nothing with the interrupt", func(_, interrupt conversation.Entry) []conversation.Entry {
		return []conversation.Entry{interrupt}
	}, session.Compatible),
	Entry("is its continuation with the prompt", func(prompt, _ conversation.Entry) []conversation.Entry {
		return []conversation.Entry{prompt}
	}, session.Proven),
	Entry("proves nothing with the name of the prompt's ConfigMap", func(prompt, _ conversation.Entry) []conversation.Entry {
		prompt.Prompt = "a guess"
		return []conversation.Entry{prompt}
	}, session.Compatible),
	Entry("cannot be judged while that ConfigMap is missing", func(prompt, _ conversation.Entry) []conversation.Entry {
		prompt.Missing.Reason = "InputMissing"
		return []conversation.Entry{prompt}
	}, session.Unreadable),
	Entry("is unrelated if any entry differs", func(prompt, interrupt conversation.Entry) []conversation.Entry {
		interrupt.Hash = "other"
		return []conversation.Entry{prompt, interrupt}
	}, session.Unrelated),
	Entry("is unrelated with only a new entry", func(_, _ conversation.Entry) []conversation.Entry {
		return []conversation.Entry{{Name: "new"}}
	}, session.Unrelated),
)
