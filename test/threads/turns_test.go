package threads

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/test/harness"
)

const manifest = `
apiVersion: bobbin.dev/v1alpha1
kind: Thread
metadata: {name: job}
spec:
  providerRef: {name: puppet}
  turns:
  - {name: one, prompt: "sleep 300\nfirst"}
`

// longestPrompt has 64 KiB, in a third as many characters.
var longestPrompt = strings.Repeat("語", 21845) + "x"

var _ = Describe("Turns", func() {
	It("runs with echo, and shows the handshake and the answer", func() {
		ns.Provider("echo", "")
		ns.Thread("hello", "echo", "", "hello there, Bobbin")
		status := ns.Ready("hello")
		Expect(status.LastMessage).To(Equal("hello there, Bobbin"))
		Expect(status.Phase).To(Equal(v1alpha1.PhaseIdle))
		Expect(status.Usage.TotalTokens).To(BeEquivalentTo(6))
		Expect(ns.Timeline("hello")).To(HaveLen(int(status.LastSequence)))
		ns.ProviderCondition("echo", v1alpha1.ConditionReady, "Serving")
		Expect(harness.Get[v1alpha1.Provider](ns, "echo").Status.Handshake).To(HaveField("SessionRestore", true))
		Eventually(ns.Notes).Should(ContainElement("TurnCompleted: turn t1"))
	})

	It("makes kubectl wait for the turns, runs nothing when applied again, and keeps follow-ups", func() {
		ns.Provider("puppet", "")
		ns.Kubectl(manifest, "apply", "-f", "-")
		ns.Kubectl("", "wait", "--for=condition=Ready", "thread/job", "--timeout=60s")
		Expect(ns.Status("job").LastMessage).To(Equal("first"))
		ns.FollowUp("job", v1alpha1.Turn{Name: "extra", Prompt: "second"})
		ns.Ready("job")

		version := harness.Get[v1alpha1.Thread](ns, "job").Generation
		for range 2 {
			ns.Kubectl(manifest, "apply", "-f", "-")
			ns.Kubectl(manifest, "apply", "--server-side", "-f", "-")
		}
		Expect(harness.Get[v1alpha1.Thread](ns, "job")).To(And(HaveField("Generation", version), HaveField("Spec.FollowUps", HaveLen(1))))

		ns.Kubectl(manifest+`  - {name: two, prompt: "sleep 300\nfail no luck"}`, "apply", "-f", "-")
		ns.Kubectl("", "wait", "--for=condition=Settled", "thread/job", "--timeout=60s")
		Expect(harness.Turns(ns.Status("job"))).To(Equal([]string{"one Completed", "extra Completed", "two Failed AgentFailed"}))
		Expect(ns.Reason("job", "AgentFailed")).To(ContainSubstring("no luck"))
		Expect(ns.Prompts("job")).To(Equal([]string{"sleep 300\nfirst", "second", "sleep 300\nfail no luck"}))
	})

	It("shares processes among twenty threads as threadsPerPod says", func() {
		ns.Provider("puppet", "pool: {threadsPerPod: 8, maxPods: 3}")
		for i := range 20 {
			ns.Thread(fmt.Sprint("t", i), "puppet", "", fmt.Sprint("I am ", i, "\nsteer"))
		}
		perProcess := map[int]int{}
		for i := range 20 {
			name := fmt.Sprint("t", i)
			ns.Reason(name, "AgentWorking")
			Eventually(ns.Prompts).WithArguments(name).Should(HaveLen(1))
			perProcess[ns.Received(name)[0].PID]++
		}
		Expect(perProcess).To(And(HaveLen(3), HaveEach(BeNumerically("<=", 8))))
		for i := range 20 {
			ns.FollowUp(fmt.Sprint("t", i), v1alpha1.Turn{Name: "end", Action: v1alpha1.ActionSteer, Prompt: fmt.Sprint("bye ", i)})
		}
		for i := range 20 {
			ns.Ready(fmt.Sprint("t", i))
			Expect(harness.Messages(ns.Timeline(fmt.Sprint("t", i)))).To(Equal([]string{fmt.Sprint("I am ", i), fmt.Sprint("steered: bye ", i)}))
		}
	})

	It("displaces idle sessions and resumes them, with one pod and one delivery each", func() {
		ns.Provider("puppet", "pool: {threadsPerPod: 2, maxPods: 1}")
		for i := range 8 {
			ns.Thread(fmt.Sprint("t", i), "puppet", "", fmt.Sprint("word", i))
		}
		for i := range 8 {
			ns.Ready(fmt.Sprint("t", i))
		}
		ns.FollowUp("t0", v1alpha1.Turn{Name: "again", Prompt: "history"})
		Expect(ns.Ready("t0").LastMessage).To(Equal("word0"))
		Expect(ns.Methods("t0")).To(Equal([]string{"thread/start", "turn/start", "thread/stop", "thread/resume", "turn/start"}))
		Expect(ns.Pods()).To(HaveLen(1))
	})

	It("holds queued turns behind a failed one, lets a later one go on, and releases them on request", func() {
		ns.Provider("puppet", "")
		ns.Thread("job", "puppet", "", "fail broken", "second")
		Expect(harness.Turns(ns.Settled("job"))).To(Equal([]string{"t1 Failed AgentFailed", "t2 Held EarlierTurnFailed"}))
		ns.FollowUp("job", v1alpha1.Turn{Name: "later", Prompt: "third"})
		ns.Ready("job")
		ns.FollowUp("job", v1alpha1.Turn{Name: "go", Action: v1alpha1.ActionContinue})
		ns.Ready("job")
		Expect(ns.Prompts("job")).To(Equal([]string{"fail broken", "third", "second"}))
	})

	It("never runs a name twice, even if it is removed and added again with other text", func() {
		ns.Provider("puppet", "")
		ns.Thread("job", "puppet", "", "first")
		ns.Ready("job")
		Expect(ns.TryPatch(&v1alpha1.Thread{}, "job", "spec: {turns: [{name: t1, prompt: other}]}")).To(MatchError(ContainSubstring("cannot be edited")))
		ns.Patch(&v1alpha1.Thread{}, "job", "spec: {turns: null}")
		ns.Ready("job")
		ns.Patch(&v1alpha1.Thread{}, "job", "spec: {turns: [{name: t1, prompt: other}]}")
		Expect(ns.Reason("job", "TurnEdited")).To(ContainSubstring("new name"))
		Expect(ns.Prompts("job")).To(HaveLen(1))
	})

	It("passes instructions, variables and options, and refuses what the Provider does not open", func() {
		ns.Provider("puppet", `
instructions: Be brief.
envVars: {TEAM: shop}
bridgeOptions: {a: 1, b: 2}
offers: {envVars: ["JOB_*"], bridgeOptions: [b]}`)
		ns.Thread("job", "puppet", "{instructions: Be kind., envVars: {JOB_ID: '7'}, bridgeOptions: {b: 3}}", "hi")
		ns.Ready("job")
		options := ns.Received("job")[0].Fields().Options
		Expect(options.Instructions).To(Equal("Be brief.\n\nBe kind."))
		Expect(options.EnvVars).To(Equal(map[string]string{"TEAM": "shop", "JOB_ID": "7"}))
		Expect(protocol.Marshal(options.ProviderOptions)).To(MatchJSON(`{"a":1,"b":3}`))

		ns.Thread("env", "puppet", "envVars: {LD_PRELOAD: x}", "hi")
		Expect(ns.Reason("env", "NotAllowed")).To(And(ContainSubstring("LD_PRELOAD"), ContainSubstring("JOB_*")))
		ns.Thread("option", "puppet", "bridgeOptions: {a: 0}", "hi")
		Expect(ns.Reason("option", "NotAllowed")).To(ContainSubstring(`"a"`))
	})

	DescribeTable("refuses a Thread just past a limit, and says which", func(prompts []string, want string) {
		thread := &v1alpha1.Thread{Spec: v1alpha1.ThreadSpec{ProviderRef: v1alpha1.LocalRef{Name: "none"}}}
		thread.Name = "big"
		for i, prompt := range prompts {
			thread.Spec.Turns = append(thread.Spec.Turns, v1alpha1.Turn{Name: fmt.Sprint("t", i), Prompt: prompt})
		}
		Expect(ns.Client.Create(GinkgoT().Context(), thread)).To(MatchError(ContainSubstring(want)))
	},
		Entry("entries", slices.Repeat([]string{"x"}, 257), "256"),
		Entry("one prompt, in bytes", []string{longestPrompt + "x"}, "64 KiB"),
		Entry("all prompts", append(slices.Repeat([]string{strings.Repeat("x", 50000)}, 4), "x"), "200 KB"),
	)

	It("runs a Thread at the limits, in order", func() {
		ns.Provider("puppet", "")
		prompts := []string{longestPrompt}
		for i := range 254 {
			prompts = append(prompts, fmt.Sprint(i, strings.Repeat(".", 500)))
		}
		last := strings.Repeat("!", 200_000-len(strings.Join(prompts, "")))
		ns.Thread("job", "puppet", "", prompts...)
		ns.FollowUp("job", v1alpha1.Turn{Name: "last", Prompt: last})
		Expect(ns.Ready("job").Turns).To(HaveLen(20))
		Expect(ns.Prompts("job")).To(Equal(append(prompts, last)))
	})
})
