package session_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/session"
	. "bobbin.dev/bobbin/test/expect"
)

var _ = Describe("The work of a turn that has completed", func() {
	var w *world
	// nextTask gives the one task that saves or pushes work, once everything else has been obliged.
	nextTask := func() *stream.Task {
		GinkgoHelper()
		w.runHolding(func(got received) bool { return got.task != nil && (got.task.Finish != nil || got.task.Publish != nil) })
		Expect(w.inbox).To(HaveLen(1))
		return w.take(0).task
	}
	answer := func(task *stream.Task, result stream.TaskResult) {
		result.ID = task.ID
		w.record(stream.KindTaskDone, Must(protocol.Marshal(result)))
	}
	propose := func() {
		GinkgoHelper()
		task := nextTask()
		Expect(task.Finish).To(HaveField("Push.Branch", "fix"))
		answer(task, stream.TaskResult{Work: &stream.Work{Digest: "files", Branch: "fix", Unpushed: true, Update: &stream.Update{Old: "old", New: "new"}}})
	}
	publish := func() {
		GinkgoHelper()
		task := nextTask()
		Expect(task.Publish).To(And(HaveField("URL", "shop"), HaveField("Branch", "fix"), HaveField("Update.New", "new")))
		Expect(w.report("a").Settled).To(BeFalse())
		answer(task, stream.TaskResult{Commit: "new", Pushed: true, Work: &stream.Work{Branch: "fix", Seen: "new"}})
		w.runBut("")
		Expect(w.report("a")).To(And(HaveField("Settled", true), HaveField("Work.Unpushed", false), HaveField("Work.Snapshot", session.SnapshotWhole)))
	}
	BeforeEach(func() {
		w = newWorld(1, "a")
		w.specs["a"].Git = &stream.Git{URL: "shop"}
		w.specs["a"].Push = &conversation.Push{Branch: "fix"}
		w.add("a", conversation.Prompt)
		w.runBut("")
		w.deltas("a", completes)
	})

	It("is pushed before the turn ends, by a manager that has restarted too", func() {
		propose()
		w.restartManager()
		Expect(w.states("a")).To(ConsistOf(conversation.Running))
		publish()
		Expect(w.states("a")).To(ConsistOf(conversation.Completed))
	})

	It("is proposed again by the next pod, if the first is lost during the push", func() {
		propose()
		nextTask()
		w.replacePod()
		propose()
		publish()
		Expect(w.states("a")).To(ConsistOf(conversation.Completed))
	})

	It("is saved and pushed if the agent began the turn itself", func() {
		propose()
		publish()
		w.deltas("a", `{"kind":"turn.open"}`, completes)
		propose()
		publish()
	})

	It("is pushed by a Retry, with no second prompt", func() {
		propose()
		answer(nextTask(), stream.TaskResult{Error: "not today", Work: &stream.Work{Branch: "fix", Unpushed: true}})
		w.runBut("")
		Expect(w.report("a").Turns).To(ConsistOf(HaveField("Reason", conversation.ReasonPushFailed)))
		sent := w.methods()
		w.add("a", conversation.Retry)
		propose()
		publish()
		Expect(w.methods()).To(Equal(sent))
	})

	It("ends as failed if others keep pushing first", func() {
		for w.states("a")[0] == conversation.Running {
			propose()
			answer(nextTask(), stream.TaskResult{Error: "it has moved", Work: &stream.Work{Unpushed: true, Obstacle: stream.ObstacleMoved}})
			w.cycle()
		}
		Expect(w.report("a").Turns).To(ConsistOf(And(HaveField("State", conversation.Failed), HaveField("Message", HaveSuffix("it has moved")))))
	})

	It("counts as pushed if a pod of stream version 1 has pushed it by itself", func() {
		answer(nextTask(), stream.TaskResult{Commit: "new", Pushed: true})
		w.runBut("")
		Expect(w.states("a")).To(ConsistOf(conversation.Completed))
		Expect(w.report("a").Work.Unpushed).To(BeFalse())
	})
})
