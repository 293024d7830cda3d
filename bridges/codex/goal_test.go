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
