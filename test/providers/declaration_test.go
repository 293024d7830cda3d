package providers

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/test/harness"
)

var _ = Describe("A declaration", func() {
	It("narrows a wider handshake", func() {
		ns.Provider("puppet", "capabilities: {fork: tip, threadRename: false}")
		ns.Thread("job", "puppet", "title: Named", "one", "two")
		ns.Ready("job")
		Eventually(providerStatus).WithArguments("puppet").Should(HaveField("Handshake", And(Not(BeNil()), HaveField("Fork", "tip"), HaveField("ThreadArchive", true))))
		Expect(ns.Methods("job")).NotTo(ContainElement("thread/name/set"))
		ns.Thread("early", "puppet", "forkFrom: {threadRef: {name: job}, turn: t1}")
		Expect(ns.Reason("early", "ForkFailed")).To(ContainSubstring("latest turn"))
	})

	It("puts its sign-in hint in conditions", func() {
		ns.Provider("puppet", "{display: {signInHint: Ask for a new key.}, env: [{name: PUPPET_HEALTH, value: unauthenticated}]}")
		Expect(ns.ProviderCondition("puppet", v1alpha1.ConditionDegraded, "AgentUnhealthy")).To(HaveSuffix("Ask for a new key."))
		ns.Thread("job", "puppet", "", "reject authRequired 1")
		Expect(ns.Reason("job", "AuthRequired")).To(HaveSuffix("Ask for a new key."))
	})

	It("never lets a Thread choose the agent's command, and bounds its options", func() {
		ns.Provider("puppet", "bridgeOptions: {big: "+strings.Repeat("x", 65<<10)+"}")
		Expect(ns.ProviderCondition("puppet", v1alpha1.ConditionStalled, "InvalidSpec")).To(ContainSubstring("64 KiB"))
		Expect(ns.TryPatch(&v1alpha1.Provider{}, "puppet", "spec: {offers: {bridgeOptions: [acpLaunchSpec]}}")).To(MatchError(ContainSubstring("agent's command")))
	})

	It("shows fallback models until the bridge lists its own, with usage and installation", func() {
		ns.ProviderOf("p", "puppet", "{catalog: {fallback: [{id: guess, default: true}]}, display: {brandPrefix: 'Acme '}, maintenance: {usage: true, installation: true}}")
		Eventually(providerStatus).WithArguments("p").Should(HaveField("Models", ConsistOf(HaveField("ID", "guess"))))
		ns.Create(cluster.Artifacts["puppet"].Object(ns.Name))
		Eventually(providerStatus).WithArguments("p").Should(And(
			HaveField("Models", HaveExactElements(HaveField("DisplayName", "small"), HaveField("ID", "large"))),
			HaveField("AccountUsage", Equal(&v1alpha1.AccountUsage{Status: "ok", Message: "Team", Windows: []v1alpha1.UsageWindow{{Label: "Week", UsedPercent: 41}}})),
			HaveField("Installation", Equal(&v1alpha1.Installation{Source: "notInstalled", Action: "the installer", Unmet: []string{"thread_rewind"}})),
			HaveField("Handshake.Fork", "tip")))
	})

	DescribeTable("checks a model against the catalogue of its scope", func(scope, outcome string) {
		ns.Provider("puppet", "catalog: {scope: "+scope+"}")
		ns.Thread("job", "puppet", "turns: [{name: a, prompt: sh touch local}, {name: b, prompt: hi, model: local}]")
		Expect(harness.Turns(ns.Settled("job"))[1]).To(Equal(outcome))
	},
		Entry(nil, "Workspace", "b Completed"),
		Entry(nil, "Host", "b Failed NotOffered"),
	)

	It("installs the agent onto the volume, once, before any turn", func() {
		const installer = `d=$NPM_CONFIG_PREFIX/bin; mkdir -p $d; echo "echo installed" >> $d/puppet-agent; chmod +x $d/puppet-agent`
		ns.Provider("puppet", fmt.Sprintf("{maintenance: {install: IfMissing}, bridgeOptions: {installer: %q}}", installer))
		ns.Thread("job", "puppet", "", "hint restartRecommended", "sh puppet-agent")
		Expect(ns.Ready("job").LastMessage).To(Equal("installed"))
	})

	It("verifies an install, and says why it failed", func() {
		ns.Provider("puppet", "{maintenance: {install: IfMissing}, bridgeOptions: {installer: 'true'}}")
		Expect(ns.ProviderCondition("puppet", v1alpha1.ConditionStalled, "InstallFailed")).To(ContainSubstring("still missing"))
	})
})

var _ = Describe("Extension kinds and icons", func() {
	const declared = `spec:
  extensionKinds:
    receipt: {item: {type: object, required: [total]}, state: {type: [string, "null"]}}
  icons: {receipt: '<svg xmlns="http://www.w3.org/2000/svg"><path d="M0 0h9"/></svg>'}`
	item := func(kind, payload, glyph string) string {
		return fmt.Sprintf(`delta {"kind":"item.close","key":{"channel":"x"},"status":"completed","item":{"type":"extension","kind":%q,"payload":%s},`+
			`"presentation":{"label":{"pending":"a","completed":"b"},"icon":{"glyph":%q}}}`, kind, payload, glyph)
	}
	state := func(kind, payload string) string {
		return fmt.Sprintf(`delta {"kind":"extension.state","extensionKind":%q,"payload":%s}`, kind, payload)
	}

	It("keeps what is declared, and stores each miss as provider/unhandled in its place", func() {
		ns.Create(cluster.Artifacts["puppet"].Object(ns.Name))
		ns.Patch(&v1alpha1.BridgeArtifact{}, "puppet", declared)
		Eventually(func() any { return harness.Get[v1alpha1.BridgeArtifact](ns, "puppet").Status.Verified }).Should(And(Not(BeNil()), HaveField("Icons", HaveLen(1))))
		const own = "provider-puppet/receipt"
		script := strings.Join([]string{
			item(own, `{"total":1}`, own), item(own, `{}`, "Zap"), item("other/receipt", `{"total":1}`, "Zap"), item("provider-puppet/unknown", `1`, "Zap"),
			item(own, `{"total":1}`, "other/receipt"), item(own, `{"total":1}`, "provider-puppet/unknown"),
			state(own, "null"), state(own, "7"), state("bb/provider-commands", `{"commands":[]}`),
		}, "\n")
		ns.ProviderOf("p", "puppet", "")
		ns.Thread("job", "p", "", script)
		ns.Ready("job")
		var stored []string
		for _, e := range ns.Timeline("job") {
			switch e.Type {
			case event.TypeUnhandled:
				stored = append(stored, harness.Bodies[event.Unhandled]([]event.Event{e}, e.Type)[0].Reason)
			case event.TypeItemCompleted, event.TypeExtensionState:
				stored = append(stored, "kept")
			}
		}
		Expect(stored).To(HaveExactElements("kept", ContainSubstring("total"), ContainSubstring(`belongs to plugin "other"`), ContainSubstring("no item schema"),
			ContainSubstring(`"other/receipt" is not an icon`), ContainSubstring("is not an icon"), "kept", ContainSubstring("want null or string"), "kept"))
	})

	DescribeTable("refuses a declaration, and names what is wrong", func(spec, cause string) {
		ns.Create(cluster.Artifacts["puppet"].Object(ns.Name))
		ns.Patch(&v1alpha1.BridgeArtifact{}, "puppet", "spec: "+spec)
		Expect(artifactMessage("puppet", "InvalidDeclaration")).To(ContainSubstring(cause))
	},
		Entry("an icon with a script", `{icons: {mark: '<svg xmlns="http://www.w3.org/2000/svg"><script/></svg>'}}`, `icon "mark"`),
		Entry("a schema that is none", `{extensionKinds: {a: {item: {type: 7}}}}`, `extension kind "a"`),
		Entry("a schema that refers to a file", `{extensionKinds: {a: {item: {$ref: "file:///dev/null"}}}}`, "no URLLoader"),
	)
})
