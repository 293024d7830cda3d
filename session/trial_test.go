package session_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/session"
)

var _ = Describe("A trial session", func() {
	var w *world
	BeforeEach(func() {
		w = newWorld(1, "a")
		w.claim.Configure(session.Config{Slots: 1, Trial: &session.Trial{Mode: protocol.PermissionAcceptEdits}})
		w.runBut(protocol.MethodThreadStart)
	})
	bridge := func() session.Bridge { return w.claim.Load().Bridge }

	It("gets no prompt, and leaves nothing behind", func() {
		Expect(bridge().Opened).To(BeFalse())
		w.runBut("")
		Expect(bridge().Opened).To(BeTrue())
		Expect(w.methods()).To(HaveExactElements(protocol.MethodThreadStart, protocol.MethodThreadStop, protocol.MethodThreadDiscard))
		Expect(w.seen[len(w.seen)-1].task.Remove).To(BeTrue())
	})

	DescribeTable("fails with its cause, and is tried again later", func(refuse func(received), cause string) {
		refuse(w.take(0))
		w.runBut(protocol.MethodThreadStart)
		Expect(bridge()).To(And(HaveField("Opened", false), HaveField("TrialFailure", ContainSubstring(cause))))
		w.pass(time.Minute)
		w.runBut("")
		Expect(bridge()).To(And(HaveField("Opened", true), HaveField("TrialFailure", "")))
	},
		Entry("if the bridge refuses it", func(start received) {
			w.print(protocol.EncodeError(start.ID, protocol.Errorf(protocol.CodeBridgeError, "unknown flag")))
		}, "unknown flag"),
		Entry("if the bridge dies of it", func(received) { w.endRun(stream.RunExited{Cause: "exit 2", Stderr: "unknown flag"}) }, "unknown flag"),
		Entry("if its result names no session", func(start received) { w.print(protocol.EncodeResult(start.ID, struct{}{})) }, "providerThreadId"),
	)
})

var _ = DescribeTable("A pod that connects only after", func(identity session.Identity, drained string) {
	w := newWorld(1, "a")
	w.claim.Drain(drained)
	w.commit()
	w.restartManager()
	w.journal = nil
	w.startRun()
	w.claim.Connect(identity, stream.Hello{Run: w.run})
	w.add("a", conversation.Prompt)
	w.runBut("")
	Expect(w.claim.Load()).To(And(HaveField("DrainUID", "late"), HaveField("Ready", false), HaveField("Bridge.Ready", true)))
	Expect(w.states("a")).To(HaveExactElements(conversation.Queued))
},
	Entry("it was drained gets no turn", session.Identity{UID: "late"}, "late"),
	Entry("someone deleted it gets no turn", session.Identity{UID: "late", Deleted: true}, ""),
)
