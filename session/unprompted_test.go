package session_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/conversation"
)

var _ = Describe("Work that no entry asked for", func() {
	const (
		opens   = `{"kind":"turn.open"}`
		command = `{"kind":"item.%s","key":{"providerItemId":"c"},"status":"completed","item":{"type":"backgroundTask","familyId":"c",
			"taskType":"command","description":"make","status":%q,"taskStatus":%q,"skipTranscript":false}}`
	)
	var w *world
	BeforeEach(func() {
		w = newWorld(1, "a")
		w.specs["a"].Git = &stream.Git{URL: "u"}
		w.specs["a"].Push = &conversation.Push{Branch: "b"}
		w.add("a", conversation.Prompt)
		w.runBut("")
		w.deltas("a", fmt.Sprintf(command, "open", "pending", "running"))
	})
	commandEnds := fmt.Sprintf(command, "close", "completed", "completed")
	// after gives whether each attempt to save the work so far was to push it too.
	after := func(deltas ...string) (pushes []bool) {
		w.deltas("a", deltas...)
		w.runBut("")
		w.pass(5 * time.Second)
		w.runBut("")
		for _, got := range w.seen {
			if got.task != nil && got.task.Finish != nil {
				pushes = append(pushes, got.task.Finish.Push != nil)
			}
		}
		return pushes
	}

	It("unsettles the thread, and is pushed once, when the agent wakes for it", func() {
		Expect(after(turnCompletes)).To(Equal([]bool{true}))
		Expect(after(commandEnds, opens)).To(Equal([]bool{true}))
		Expect(w.report("a").Settled).To(BeFalse())
		Expect(after(turnCompletes)).To(Equal([]bool{true, true}))
		Expect(w.report("a")).To(And(HaveField("Settled", true), HaveField("Trouble", BeZero())))
	})

	It("is pushed when a command ends and wakes no agent", func() {
		after(turnCompletes)
		Expect(after(commandEnds)).To(Equal([]bool{true, true}))
	})

	It("is only saved after a turn that failed", func() {
		after(turnFails)
		Expect(after(commandEnds)).To(Equal([]bool{false, false}))
	})

	It("is the thread's trouble if it fails, until an entry ends", func() {
		after(turnCompletes)
		Expect(after(opens, turnFails)).To(Equal([]bool{true, false}))
		Expect(w.report("a").Trouble).To(And(HaveField("Reason", "AgentFailed"), HaveField("Message", HaveSuffix("in its own words"))))
		w.add("a", conversation.Prompt)
		w.runBut("")
		after(turnCompletes)
		Expect(w.report("a").Trouble).To(BeZero())
	})
})
