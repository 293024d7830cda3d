package session_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/policy"
	"bobbin.dev/bobbin/protocol"
	. "bobbin.dev/bobbin/test/expect"
)

var _ = Describe("A request to run a command", func() {
	var w *world
	var offered []string
	BeforeEach(func() {
		w = newWorld(1, "a")
		offered = []string{protocol.DecisionAllowOnce, protocol.DecisionDeny}
		w.specs["a"].Rules = policy.Rules{{Command: []string{"curl"}, Decision: policy.Deny}}
		w.specs["a"].ForbidSelfApproval = true
		w.add("a", conversation.Prompt)
		w.specs["a"].Entries[0].By = "ann"
		w.runBut("")
	})
	ask := func(line string) {
		w.print(protocol.EncodeRequest(protocol.IntID(int64(len(w.journal))), protocol.MethodInteractionRequest, protocol.InteractionParams{
			Origin: protocol.Origin{ProviderThreadID: "of-a"},
			Payload: protocol.InteractionPayload{
				Kind: protocol.InteractionApproval, AvailableDecisions: offered, Subject: &protocol.Subject{Kind: protocol.SubjectCommand, ItemID: "i", Command: line},
			},
		}))
		w.runBut("")
	}
	respond := func(response conversation.Response) {
		response.By = "bea"
		w.claim.Thread("a").Respond(w.report("a").Asks[0].ID, response)
		w.runBut("")
	}
	replies := func() (decisions []string) {
		for _, got := range w.seen {
			var resolution protocol.Resolution
			if got.task == nil && got.IsResponse() && protocol.Unmarshal(got.Result, &resolution) == nil {
				decisions = append(decisions, resolution.Decision)
			}
		}
		return decisions
	}

	It("is judged by the saved rules while the spec is on its way, and its event names the rule", func() {
		delete(w.specs, "a")
		w.restartManager()
		ask("curl x")
		Expect(replies()).To(HaveExactElements(protocol.DecisionDeny))
		events := w.saved["a"].events
		Expect(Must(event.Decode[event.Interaction](events[len(events)-1])).Reason).To(ContainSubstring("{command: [curl], decision: Deny}"))
	})

	DescribeTable("that is allowed for the session is remembered by Bobbin, through a restart", func(bridgeOffers []string) {
		offered = append(offered, bridgeOffers...)
		ask("make")
		respond(conversation.Response{Decision: protocol.DecisionAllowForSession})
		w.restartManager()
		ask("make")
		ask("make install")
		Expect(replies()).To(HaveExactElements(protocol.DecisionAllowOnce, protocol.DecisionAllowOnce))
		Expect(w.report("a").Asks).To(ConsistOf(HaveField("Summary", "run make install")))
	},
		Entry("if the bridge has no such decision", nil),
		Entry("if the bridge would stop asking, and so escape the rules", []string{protocol.DecisionAllowForSession}),
	)

	It("is left to a bridge that remembers by itself, if no rule restricts", func() {
		w.specs["a"].Rules = nil
		w.cycle()
		offered = append(offered, protocol.DecisionAllowForSession)
		ask("make")
		respond(conversation.Response{Decision: protocol.DecisionAllowForSession})
		Expect(replies()).To(HaveExactElements(protocol.DecisionAllowForSession))
	})

	It("that is denied for a reason steers the agent with it, once, and makes the approver no author", func() {
		ask("make")
		respond(conversation.Response{Decision: protocol.DecisionDeny, Reason: "use make test"})
		w.restartManager()
		ask("make test")
		steers := slices.DeleteFunc(slices.Clone(w.seen), func(got received) bool { return got.Method != protocol.MethodTurnSteer })
		Expect(steers).To(HaveLen(1))
		Expect(protocol.PromptText(steers[0].params.Input)).To(And(ContainSubstring("run make"), HaveSuffix("use make test")))
		Expect(w.report("a").Asks).To(ConsistOf(HaveField("NotBy", ConsistOf("ann"))))
	})

	It("starts no turn for a reason that an interrupt has overtaken", func() {
		ask("make")
		w.claim.Thread("a").Respond(w.report("a").Asks[0].ID, conversation.Response{By: "bea", Decision: protocol.DecisionDeny, Reason: "no"})
		w.add("a", conversation.Interrupt)
		w.runBut("")
		Expect(w.states("a")).To(HaveExactElements(conversation.Interrupted, conversation.Withdrawn, conversation.Completed))
	})
})
