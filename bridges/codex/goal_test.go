package main

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/test/agents/bridgetest"
	"bobbin.dev/bobbin/test/agents/roster"
)

var _ = Describe("A Codex thread", func() {
	var rig *bridgetest.Rig
	BeforeEach(func() { rig = bridgetest.NewAgentRig(roster.Codex, newBridge()) })

	It("shows its goal, and has it cleared", func() {
		t := rig.NewThread(nil).Start()
		turn := t.Run(`[[tool create_goal|{"objective": "Ship it"}]][[tool update_goal|{"status": "complete"}]]`)
		Expect(turn.Of(protocol.KindExtensionState)).To(ContainElement(And(
			HaveField("ExtensionKind", "provider-codex/goal"), HaveField("Payload", ContainSubstring("Ship it")))))

		var result protocol.ThreadGoalClearResult
		Expect(rig.Request(protocol.MethodThreadGoalClear, t.Ref, &result)).To(Succeed())
		Expect(result.Cleared).To(BeTrue())
		Eventually(t.Unseen).Should(ContainElement(And(HaveField("Kind", protocol.KindExtensionState), HaveField("Payload", Not(ContainSubstring("Ship it"))))))
	})

	It("keeps its turn open while it pursues a goal", func() {
		turn := rig.NewThread(nil).Start().Run(`[[tool create_goal|{"objective": "Ship it"}]][[say So far. ]][[tool update_goal|{"status": "complete"}]][[say Shipped.]]`)
		Expect(turn.Text()).To(Equal("So far. Shipped."))
	})

	It("takes a steer while only its sub-agent works, and is interrupted then too", func() {
		rig.Model.Scripts["Take long."] = "[[slow 3000]]"
		t := rig.NewThread(nil).Start()
		idle := func() (times int) {
			for _, d := range t.Unseen() {
				if d.State == "idle" {
					times++
				}
			}
			return times
		}
		t.Send(protocol.TextInput("[[delegate Take long.]][[say Started. ]]"))
		Eventually(idle).Should(Equal(1))
		Expect(rig.Steer(t.Ref, "turn", "[[say Steered.]]")).NotTo(BeEmpty())
		Eventually(idle).Should(Equal(2))
		Expect(rig.Stop(t.Ref, "turn")).To(Succeed())
		turn := t.Finish()
		Expect(turn.Status()).To(Equal(protocol.StatusInterrupted))
		Expect(turn.Text()).To(Equal("Started. Steered."))
		Expect(turn.Of(protocol.KindInputAccepted)).To(HaveLen(2))
	})

	It("fails if a sub-agent does after it has answered", func() {
		rig.Model.Scripts["Go wrong."] = "[[after Started.]][[break limit]][[slow 10]]"
		turn := rig.NewThread(nil).Start().Run("[[delegate Go wrong.]][[say Started.]]")
		Expect(turn.Boundary().Error.Message).To(And(ContainSubstring("sub-agent"), ContainSubstring("max_output_tokens")))
	})

	It("takes a title, and is restorable only once it has had a prompt", func() {
		t := rig.NewThread(nil).Start()
		Expect(rig.Request(protocol.MethodThreadNameSet, protocol.ThreadNameSetParams{Ref: t.Ref, Title: "Flaky test"}, nil)).To(Succeed())
		t.Run("[[say hello]]")
		Expect(rig.Messages(protocol.MethodThreadIdentity)).To(HaveExactElements(
			HaveField("Params", ContainSubstring(`"sessionRestorable":false`)), HaveField("Params", ContainSubstring(`"sessionRestorable":true`))))

		t.ProviderThreadID = "01a2d339-74c5-79f3-9308-3d31431a4419"
		Expect(t.Resume()).To(HaveField("Code", protocol.CodeSessionNotRestorable))
	})
})
