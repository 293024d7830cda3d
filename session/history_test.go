package session_test

import (
	"maps"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/session"
)

var _ = Describe("A store that is behind status", func() {
	var w *world
	BeforeEach(func() { w = newWorld(1, "a") })
	states := func() (states []conversation.TurnState) {
		for _, turn := range w.report("a").Turns {
			states = append(states, turn.State)
		}
		return states
	}
	show := func(states map[string]conversation.TurnState) {
		w.specs["a"].Shown = conversation.Shown{LastSequence: 50, States: states}
		w.runBut("")
	}

	It("holds a turn that status has not shown, until a person lets it run", func() {
		done := w.add("a", conversation.Prompt)
		w.add("a", conversation.Prompt)
		w.add("a", conversation.Interrupt)
		show(map[string]conversation.TurnState{done: conversation.Completed})
		Expect(states()).To(HaveExactElements(conversation.Completed, conversation.Held, conversation.Completed))
		Expect(w.methods()).To(BeEmpty())
		w.add("a", conversation.Continue)
		w.runBut("")
		Expect(states()[1]).To(Equal(conversation.Running))
	})

	DescribeTable("sends no turn that was withdrawn once, and may have run since", func(shown, state conversation.TurnState) {
		spec := w.specs["a"]
		name := w.add("a", conversation.Prompt)
		entries := spec.Entries
		w.cycle()
		spec.Entries = nil
		w.cycle()
		spec.Entries = entries
		show(map[string]conversation.TurnState{name: shown})
		Expect(states()).To(HaveExactElements(state))
		Expect(w.methods()).To(BeEmpty())
	},
		Entry(nil, conversation.Completed, conversation.Completed),
		Entry(nil, conversation.Withdrawn, conversation.Held),
	)
})

var _ = DescribeTable("A store that is behind only the pod holds a turn whose start it has lost", func(specFirst, acknowledgedMore bool) {
	w := newWorld(1, "a")
	w.add("a", conversation.Prompt)
	w.runBut("")
	w.deltas("a", `{"kind":"turn.boundary","status":"completed"}`)
	w.runBut("")
	standbyClaim := w.savedClaim
	standby := *w.saved["a"]
	standby.turns = maps.Clone(standby.turns)
	w.add("a", conversation.Prompt)
	w.runBut("")

	hello := stream.Hello{Run: w.run, Acknowledged: w.savedClaim.Cursor}
	if !acknowledgedMore {
		hello.Acknowledged = standbyClaim.Cursor
		hello.LastCommand = w.lastTaken
	}
	w.savedClaim = standbyClaim
	w.saved["a"] = &standby
	w.restartManager()
	if specFirst {
		w.claim.Thread("a").Sync(*w.specs["a"])
	}
	w.claim.Connect(session.Identity{UID: "pod1"}, hello)
	w.commit()
	// The doubt outlasts the manager that met the gap.
	w.restartManager()
	w.cycle()
	w.runBut("")
	Expect(w.methods()).To(HaveExactElements(protocol.MethodThreadStart, protocol.MethodTurnStart, protocol.MethodTurnStart))
	Expect(w.report("a").Turns[1].State).To(Equal(conversation.Held))

	w.add("a", conversation.Continue)
	w.runBut("")
	Expect(w.report("a").Turns[1].State).To(Equal(conversation.Running))
},
	Entry("if the spec comes before the pod", true, true),
	Entry("if the pod comes before the spec", false, true),
	Entry("if the pod has only taken its command", true, false),
)

var _ = DescribeTable("A journal that has lost the record of a prompt fails its turn, and does not send it again", func(afterwards func(*world)) {
	w := newWorld(1, "a")
	w.add("a", conversation.Prompt)
	for !slices.Contains(w.methods(), protocol.MethodTurnStart) {
		if len(w.inbox) > 0 {
			w.oblige(w.take(0))
		}
		w.cycle()
	}
	// The machine ignores offset zero.
	w.journal[len(w.journal)-1].Offset = 0
	afterwards(w)
	w.endRun(stream.RunExited{Cause: "the bridge exited"})
	w.runBut("")
	Expect(w.report("a").Turns).To(HaveExactElements(HaveField("Reason", conversation.ReasonOutcomeUnknown)))
	Expect(w.methods()).To(HaveExactElements(protocol.MethodThreadStart, protocol.MethodTurnStart))
},
	Entry("if the run's end comes next", func(*world) {}),
	Entry("if the turn's end has survived", func(w *world) {
		w.oblige(w.take(0))
		w.deltas("a", `{"kind":"turn.boundary","status":"completed"}`)
	}),
)
