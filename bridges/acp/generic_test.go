package main

import (
	"maps"
	"os"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
	"bobbin.dev/bobbin/test/agents/bridgetest"
)

var _ = Describe("Any ACP agent", func() {
	var rig *bridgetest.Rig
	launch := func(behaviour string, more agent.Object) *bridgetest.Thread {
		self, err := os.Executable()
		Expect(err).NotTo(HaveOccurred())
		spec := agent.Object{"displayName": "Fake", "command": self, "env": agent.Object{fakeAgentVar: behaviour}}
		maps.Copy(spec, more)
		rig.Options.ProviderOptions = map[string]jsontext.Value{"acpLaunchSpec": agent.Encode(spec)}
		return rig.NewThread(nil)
	}
	BeforeEach(func() { rig = bridgetest.NewRig(newBridge(), "/usr/bin:/bin") })

	It("is interrupted although it calls a cancelled prompt end_turn", func() {
		t := launch("plain", nil).Start()
		t.Send(protocol.TextInput("hang"))
		Expect(rig.Stop(t.Ref, "turn")).To(Succeed())
		Expect(t.Finish().Status()).To(Equal(protocol.StatusInterrupted))
	})

	It("is steered by a cancellation and a new prompt, in one turn", func() {
		t := launch("plain", nil).Start()
		t.Send(protocol.TextInput("hang"))
		Expect(rig.Steer(t.Ref, "turn", "go on")).Error().NotTo(HaveOccurred())
		turn := t.Finish()
		Expect(turn.Status()).To(Equal(protocol.StatusCompleted))
		Expect(turn.Text()).To(Equal("workingargs"))
	})

	It("has nothing that it replays passed on", func() {
		t := launch("loads", nil).Start()
		t.Release()
		Expect(t.Resume()).To(Succeed())
		Expect(t.Run("hello").Text()).To(Equal("args"))
	})

	It("is not called restorable, resumed or forked if it cannot be", func() {
		t := launch("plain", nil).Start()
		Expect(rig.Messages(protocol.MethodThreadIdentity)).To(ConsistOf(HaveField("Params", ContainSubstring(`"sessionRestorable":false`))))
		Expect(rig.NewThread(nil).ForkOf(t, "")).To(MatchError("Fake: this agent cannot fork a session"))
		Expect(t.Resume()).To(HaveField("Code", protocol.CodeSessionNotRestorable))
	})

	It("has an update that the bridge does not know recorded", func() {
		Expect(launch("plain", nil).Start().Run("novel").Of(protocol.KindUnhandled)).To(ConsistOf(HaveField("RawType", "something_new")))
	})

	It("cannot have one edit judged by another's paths, and is never allowed always", func() {
		turn := launch("plain", nil).Start().Run("swap", bridgetest.Allow, bridgetest.Allow)
		Expect(turn.Asked).To(HaveExactElements(HaveField("Subject.Kind", protocol.SubjectFileChange), HaveField("Subject.Kind", protocol.SubjectToolUse)))
		Expect(turn.Text()).To(ContainSubstring(`"optionId":"once"`))
	})

	It("gets the flags for its choices, and is restarted when they change", func() {
		t := launch("loads", agent.Object{
			"args": []string{"serve", "acp"}, "modelCli": agent.Object{"selectFlag": "--model"},
			"reasoningCli":  agent.Object{"flag": "--think", "levelValues": agent.Object{"high": "hard"}},
			"permissionCli": agent.Object{"full": []string{"--yolo"}, "insertAfterArgs": 1},
		})
		rig.Options.Policy, _ = protocol.NewPolicy(protocol.PermissionFull, "")
		rig.Options.Model = "big"
		rig.Options.ReasoningLevel = "high"
		Expect(t.Start().Run("hello").Text()).To(Equal("args --model big --think hard serve --yolo acp"))
		rig.Options.Policy, _ = protocol.NewPolicy(protocol.PermissionAuto, protocol.EscalationAsk)
		Expect(t.Run("hello").Text()).To(Equal("args --model big --think hard serve acp"))
		Expect(rig.Messages(protocol.MethodSessionReplaced)).To(HaveLen(1))
	})

	It("has its models listed by modelCli", func() {
		launch("", agent.Object{"command": "printf", "modelCli": agent.Object{"listArgs": []string{`Available models:\r\na - Model A\r\n\r\nb\r\n`}}})
		var result protocol.ModelListResult
		Expect(rig.Request(protocol.MethodModelList, protocol.ModelListParams{ProviderOptions: rig.Options.ProviderOptions}, &result)).To(Succeed())
		Expect(result.Models).To(HaveExactElements(HaveField("DisplayName", "Model A"), HaveField("ID", "b")))
	})

	DescribeTable("that cannot start has its cause named", func(spec agent.Object, code int, cause string) {
		launch("plain", spec)
		_, err := rig.Start("t", rig.Dir)
		Expect(err).To(And(HaveField("Code", code), MatchError(ContainSubstring(cause))))
	},
		Entry("a misspelt field", agent.Object{"arguments": []string{}}, protocol.CodeInvalidParams, "arguments"),
		Entry("no command", agent.Object{"command": ""}, protocol.CodeInvalidParams, "acpLaunchSpec.command"),
		Entry("a misspelt field", agent.Object{"comand": "x"}, protocol.CodeInvalidParams, `has no field "comand"`),
		Entry("a missing program", agent.Object{"command": "no-such-agent"}, protocol.CodeMissingExecutable, "no-such-agent"),
		Entry("an exit", agent.Object{"command": "sh", "args": []string{"-c", "echo no licence >&2; exit 3"}}, protocol.CodeBridgeError, "exit status 3)\nno licence"),
	)
})

var _ = Describe("OpenCode's settings", func() {
	DescribeTable("keep a Provider's denials, last, and nothing that it allows", func(config, want string) {
		parsed, err := openCodeConfig(config)
		Expect(err).NotTo(HaveOccurred())
		rules := openCodeRules(parsed["permission"])
		ordered := string(orderedRules(rules.forced, rules.denied))
		Expect(ordered).To(And(HaveSuffix(want), Not(ContainSubstring(`"bash":"allow"`))))
	},
		Entry("none", ``, `"websearch":"ask"}`),
		Entry("allow all", `{"permission": "allow"}`, `"websearch":"ask"}`),
		Entry("with comments and a BOM", "\ufeff{\r\n// no web\r\n\"permission\": {\"webfetch\": \"deny\", \"bash\": \"allow\",}}", `"webfetch":"deny"}`),
		Entry("patterns", `{"permission": {"bash": {"*": "allow", "rm *": "deny"}}}`, `"bash":{"*":"ask","rm *":"deny"}}`),
		Entry("all but one", `{"permission": {"*": "deny", "bash": "allow"}}`, `"*":"deny","bash":"ask"}`),
	)

	It("must be JSON", func() {
		Expect(openCodeConfig("permission: allow")).Error().To(MatchError(HavePrefix("OPENCODE_CONFIG_CONTENT must be a JSON object")))
	})
})
