package session_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/session"
)

var _ = Describe("Work that a turn waits for", func() {
	var w *world
	BeforeEach(func() {
		w = newWorld(1, "a")
		w.claim.Configure(session.Config{Slots: 1, Voice: true, WorkspaceCatalog: true})
		w.add("a", conversation.Prompt)
	})
	outcome := func() conversation.Outcome { return w.report("a").Turns[0].Outcome }
	preparing := func(got received) bool { return got.task != nil && got.task.Prepare != nil }
	cancelled := func() (ids []string) {
		for _, got := range w.seen {
			if got.task != nil && got.task.Cancel != "" {
				ids = append(ids, got.task.Cancel)
			}
		}
		return ids
	}

	It("is cancelled when the Thread is deleted", func() {
		w.runHolding(preparing)
		w.claim.Thread("a").Delete()
		w.runHolding(preparing)
		Expect(cancelled()).To(ConsistOf(w.inbox[0].task.ID))
		Expect(w.report("a").Freed).To(BeTrue())
	})

	It("is cancelled when its turn is interrupted, so that the next one need not wait", func() {
		transcribing := func(got received) bool { return got.task != nil && got.task.Transcribe != nil }
		w.specs["a"].Entries[0].Audio = &stream.File{Name: "a.wav"}
		w.runHolding(transcribing)
		w.add("a", conversation.Interrupt)
		w.add("a", conversation.Prompt)
		w.runHolding(transcribing)
		Expect(cancelled()).To(ConsistOf(w.inbox[0].task.ID))
		Expect(w.report("a").Turns[2].State).To(Equal(conversation.Running))
	})

	DescribeTableSubtree("for a steer", func(needIt func(*conversation.Entry)) {
		var slow received
		held := func(got received) bool {
			return got.Method == protocol.MethodModelList || got.task != nil && (got.task.Transcribe != nil || got.task.Locate != nil)
		}
		BeforeEach(func() {
			w.specs["a"].Budget.Tokens = 100
			w.runBut("")
			w.add("a", conversation.Steer)
			needIt(&w.specs["a"].Entries[1])
			w.runHolding(held)
			Expect(w.inbox).To(HaveLen(1))
			slow = w.take(0)
		})

		It("does not delay an interrupt, and is done again for the next turn", func() {
			w.add("a", conversation.Interrupt)
			w.runHolding(held)
			Expect(outcome().State).To(Equal(conversation.Interrupted))
			Expect(w.inbox).To(HaveLen(1))
			w.oblige(slow)
			w.runHolding(held)
			Expect(w.report("a").Turns[1].State).To(Equal(conversation.Queued))
		})

		It("does not let the turn overrun its budget", func() {
			const tokens = `{"totalTokens":130,"inputTokens":110,"cachedInputTokens":0,"outputTokens":20,"reasoningOutputTokens":0}`
			w.deltas("a", `{"kind":"usage","modelContextWindow":null,"total":`+tokens+`,"last":`+tokens+`}`)
			w.runHolding(held)
			Expect(outcome().Reason).To(Equal(conversation.ReasonBudgetExceeded))
		})
	},
		Entry("a transcription", func(entry *conversation.Entry) { entry.Audio = &stream.File{Name: "a.wav"} }),
		Entry("an attachment", func(entry *conversation.Entry) { entry.Attachments = []conversation.Attachment{{Path: "notes"}} }),
		Entry("the workspace's models", func(entry *conversation.Entry) { entry.Model = "large" }),
	)

	DescribeTable("fails the turn if its result cannot be read", func(result string) {
		w.runHolding(preparing)
		w.record(stream.KindTaskDone, fmt.Appendf(nil, result, w.take(0).task.ID))
		w.runBut("")
		Expect(outcome()).To(And(HaveField("Reason", conversation.ReasonWorkspaceFailed), HaveField("Message", ContainSubstring("could not be read"))))
	},
		Entry("a field of the wrong type", `{"path":7,"id":%q}`),
		Entry("cut short", `{"id":%q,"path":"/wo`),
	)

	It("goes on, with a warning, past a result that names no task", func() {
		w.runHolding(preparing)
		w.record(stream.KindTaskDone, []byte("nonsense"))
		w.runBut("")
		Expect(outcome().State).To(Equal(conversation.Running))
		Expect(w.saved["a"].events).To(ContainElement(And(HaveField("Type", event.TypeWarning), HaveField("Body", ContainSubstring("could not be read")))))
	})
})
