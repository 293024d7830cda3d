package session_test

import (
	"maps"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/session"
)

var _ = Describe("A store that is behind status", func() {
	var w *world
	BeforeEach(func() { w = newWorld(1, "a") })
	states := func() (states []session.TurnState) {
		for _, turn := range w.report("a").Turns {
			states = append(states, turn.State)
		}
		return states
	}
	show := func(states map[string]session.TurnState) {
		w.specs["a"].Shown = session.Shown{LastSequence: 50, States: states}
		w.runBut("")
	}

	It("holds a turn that status has not shown, until a person lets it run", func() {
		done := w.add("a", session.Prompt)
		w.add("a", session.Prompt)
		w.add("a", session.Interrupt)
		show(map[string]session.TurnState{done: session.Completed})
		Expect(states()).To(HaveExactElements(session.Completed, session.Held, session.Completed))
		Expect(w.methods()).To(BeEmpty())
		w.add("a", session.Continue)
		w.runBut("")
		Expect(states()[1]).To(Equal(session.Running))
	})

	DescribeTable("sends no turn that was withdrawn once, and may have run since", func(shown, state session.TurnState) {
		spec := w.specs["a"]
		name := w.add("a", session.Prompt)
		entries := spec.Entries
		w.cycle()
		spec.Entries = nil
		w.cycle()
		spec.Entries = entries
		show(map[string]session.TurnState{name: shown})
		Expect(states()).To(HaveExactElements(state))
		Expect(w.methods()).To(BeEmpty())
	},
		Entry(nil, session.Completed, session.Completed),
		Entry(nil, session.Withdrawn, session.Held),
	)

	It("holds a turn that was saved with no state", func() {
		for i, action := range []session.Action{session.Prompt, session.Interrupt} {
			name := w.add("a", action)
			w.saved["a"].turns[name] = must(protocol.Marshal(session.Turn{Name: name, Hash: name, Action: action, Ordinal: i + 1, EndedAt: w.now}))
		}
		w.restartManager()
		w.runBut("")
		Expect(states()).To(HaveExactElements(session.Held, session.Completed))
		w.add("a", session.Continue)
		w.runBut("")
		Expect(w.report("a").Turns[0]).To(And(HaveField("State", session.Running), HaveField("EndedAt", BeZero())))
	})
})

var _ = DescribeTable("A store that is behind only the pod holds a turn whose start it has lost", func(specFirst, acknowledgedMore bool) {
	w := newWorld(1, "a")
	w.add("a", session.Prompt)
	w.runBut("")
	w.deltas("a", `{"kind":"turn.boundary","status":"completed"}`)
	w.runBut("")
	standbyPod, standby := w.savedPod, *w.saved["a"]
	standby.turns = maps.Clone(standby.turns)
	w.add("a", session.Prompt)
	w.runBut("")

	hello := stream.Hello{Run: w.run, Acknowledged: w.savedPod.Cursor}
	if !acknowledgedMore {
		hello.Acknowledged, hello.LastCommand = standbyPod.Cursor, w.lastTaken
	}
	w.savedPod, w.saved["a"] = standbyPod, &standby
	if w.restartManager(); specFirst {
		w.pod.Thread("a").Sync(*w.specs["a"])
	}
	w.pod.Connect(session.Identity{UID: "pod1"}, hello)
	w.commit()
	// A driver drops a thread that has nothing going on, and loads it again for its spec.
	w.host("a")
	w.cycle()
	w.runBut("")
	Expect(w.methods()).To(HaveExactElements(protocol.MethodThreadStart, protocol.MethodTurnStart, protocol.MethodTurnStart))
	Expect(w.report("a").Turns[1].State).To(Equal(session.Held))

	w.add("a", session.Continue)
	w.runBut("")
	Expect(w.report("a").Turns[1].State).To(Equal(session.Running))
},
	Entry("if the spec comes before the pod", true, true),
	Entry("if the pod comes before the spec", false, true),
	Entry("if the pod has only taken its command", true, false),
)

var _ = DescribeTable("A journal that has lost the record of a prompt fails its turn, and does not send it again", func(afterwards func(*world)) {
	w := newWorld(1, "a")
	w.add("a", session.Prompt)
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
	Expect(w.report("a").Turns).To(HaveExactElements(HaveField("Reason", session.ReasonOutcomeUnknown)))
	Expect(w.methods()).To(HaveExactElements(protocol.MethodThreadStart, protocol.MethodTurnStart))
},
	Entry("if the run's end comes next", func(*world) {}),
	Entry("if the turn's end has survived", func(w *world) {
		w.oblige(w.take(0))
		w.deltas("a", `{"kind":"turn.boundary","status":"completed"}`)
	}),
)
