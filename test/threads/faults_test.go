package threads

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/test/harness"
)

func counted(n int) string {
	var text strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprint(&text, i, " ")
	}
	return text.String()
}

func streamed(events []event.Event) string {
	var text strings.Builder
	for i, e := range events {
		if e.Sequence != int64(i+1) {
			Fail(fmt.Sprintf("event %d has the sequence number %d", i+1, e.Sequence))
		}
		text.WriteString(e.Delta)
	}
	return text.String()
}

// midTurn waits until a Thread's agent has said something, and gives its pod.
func midTurn(name string) string {
	GinkgoHelper()
	ns.Reason(name, "AgentWorking")
	Eventually(func() []string { return harness.Messages(ns.Timeline(name)) }).ShouldNot(BeEmpty())
	return ns.Status(name).Claim
}

func restartManager(ctx SpecContext) {
	GinkgoHelper()
	cluster.KillManager()
	Expect(cluster.StartManager(ctx)).To(Succeed())
}

var _ = Describe("Faults", func() {
	It("loses and repeats no event when the manager is killed mid-turn, secrets included", func(ctx SpecContext) {
		secret := "sk-" + strings.Repeat("0a1b2c3d", 150)
		ns.Secret("key", map[string]string{"KEY": secret})
		ns.Provider("puppet", "{envFrom: [{secretRef: {name: key}}], pool: {threadsPerPod: 2}}")
		gate, open := harness.Gate()
		ns.Thread("job", "puppet", "", "count 1500 2\n"+gate)
		ns.Thread("leak", "puppet", "", "spelling\nspell KEY\n"+gate)
		midTurn("job")
		midTurn("leak")
		restartManager(ctx)
		open()
		Expect(harness.Turns(ns.Ready("job"))).To(Equal([]string{"t1 Completed"}))
		Expect(streamed(ns.Timeline("job"))).To(Equal(counted(1500)))
		Expect(harness.Messages(ns.Timeline("job"))).To(Equal([]string{counted(1500)}))
		Expect(ns.Prompts("job")).To(HaveLen(1))
		Expect(ns.Ready("leak").LastMessage).To(And(HaveSuffix("[masked]"), HaveLen(len("sk-[masked]"))))
	})

	DescribeTable("fails the turn with the cause, never sends it again, and resumes for the next",
		func(cause string, fault func(pod string)) {
			ns.Provider("puppet", "")
			ns.Thread("job", "puppet", "", "working\nsh echo kept > file\nhang")
			pod := midTurn("job")
			file := filepath.Join(ns.Volume(pod), "workspaces", ns.Status("job").ThreadID, "file")
			Eventually(func() string { return file }).Should(BeAnExistingFile())
			fault(pod)
			Expect(harness.Turns(ns.Settled("job"))).To(Equal([]string{"t1 Failed OutcomeUnknown"}))
			Eventually(ns.Reason).WithArguments("job", "OutcomeUnknown").Should(ContainSubstring(cause))

			ns.FollowUp("job", v1alpha1.Turn{Name: "next", Prompt: "sh cat file"})
			Expect(ns.Ready("job").LastMessage).To(Equal("kept"))
			Expect(ns.Methods("job")).To(Equal([]string{"thread/start", "turn/start", "thread/resume", "turn/start"}))
			Expect(harness.Bodies[event.TurnCompleted](ns.Timeline("job"), event.TypeTurnCompleted)).To(HaveLen(2))
		},
		Entry("when the bridge is killed", "kill", func(string) { Expect(syscall.Kill(ns.Received("job")[0].PID, syscall.SIGKILL)).To(Succeed()) }),
		Entry("when the sidecar is killed", "sidecar", func(pod string) { ns.Kill(pod, "sidecar") }),
		Entry("when the bridge's container runs out of memory (F8)", "OOMKilled", func(pod string) { Expect(cluster.OOMKill(ns.Name, pod, "bridge")).To(Succeed()) }),
		Entry("when the pod is deleted", "deleted", func(pod string) { ns.Delete(&corev1.Pod{}, pod) }),
		Entry("when the pod is deleted by force", "deleted", func(pod string) { ns.Delete(&corev1.Pod{}, pod, client.GracePeriodSeconds(0)) }),
	)

	It("refuses to evict a busy pod, and lets an idle one go", func(ctx SpecContext) {
		ns.Provider("puppet", "")
		ns.Thread("job", "puppet", "", "working\nsteer")
		pod := harness.Get[corev1.Pod](ns, midTurn("job"))
		evict := func() error {
			eviction := &policyv1.Eviction{DeleteOptions: (&client.DeleteOptions{DryRun: []string{"All"}}).AsDeleteOptions()}
			return ns.Client.SubResource("eviction").Create(ctx, pod, eviction)
		}
		Eventually(evict).Should(MatchError(ContainSubstring("disruption budget")))
		ns.FollowUp("job", v1alpha1.Turn{Name: "end", Action: v1alpha1.ActionSteer, Prompt: "end"})
		ns.Ready("job")
		Eventually(evict).Should(Succeed())
	})

	It("stores megabytes and 100,000 events whole, under a bounded status (F1)", func() {
		ns.Provider("puppet", "")
		ns.Thread("job", "puppet", "", "big 9000000\nitems 50000\nsh yes '<\"&' | head -c 50000")
		status := ns.Ready("job")
		Expect(json.Marshal(status)).To(WithTransform(func(b []byte) int { return len(b) }, BeNumerically("<=", 16<<10)))
		events := ns.Timeline("job")
		streamed(events)
		commands := 0
		for _, e := range events {
			if e.Type == event.TypeItemCompleted && e.ItemType == event.ItemCommandExecution {
				commands++
				if commands == 1 {
					Expect(strings.Count(*harness.Bodies[event.Item]([]event.Event{e}, e.Type)[0].AggregatedOutput, "x")).To(Equal(9000000))
				}
			}
		}
		Expect(commands).To(Equal(50002))
	})

	It("sets an invalid event aside, and goes on (F9)", func() {
		ns.Provider("puppet", "")
		ns.Thread("job", "puppet", "", `delta {"kind":"item.open","key":7}
delta {"kind":"turn.boundary","providerTurnId":"never-opened","status":"failed"}
still here`)
		Expect(ns.Ready("job").LastMessage).To(Equal("still here"))
		Expect(harness.Bodies[event.Unhandled](ns.Timeline("job"), event.TypeUnhandled)).To(HaveLen(2))
	})

	It("runs the turns that 300 idle threads of one claim were given while the manager was away", func(ctx SpecContext) {
		ns.Provider("echo", "pool: {threadsPerPod: 50, maxPods: 1}")
		each := func(do func(name string)) {
			for i := range 300 {
				do(fmt.Sprint("t", i))
			}
		}
		each(func(name string) { ns.Thread(name, "echo", "", "first") })
		each(func(name string) { ns.Ready(name) })
		cluster.KillManager()
		each(func(name string) { ns.FollowUp(name, v1alpha1.Turn{Name: "next", Prompt: name}) })
		Expect(cluster.StartManager(ctx)).To(Succeed())
		each(func(name string) { Expect(ns.Ready(name).LastMessage).To(Equal(name)) })
	})

	It("masks a Secret everywhere, however the agent prints it", func() {
		const secret = "hunter2-correct-horse"
		ns.Secret("key", map[string]string{"KEY": secret + "\n"})
		ns.Provider("puppet", "env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: key, key: KEY}}}]")
		ns.Thread("job", "puppet", "unattended: true", "spell TOKEN\nsh env\nsh echo $TOKEN >&2; echo $TOKEN > /proc/$PPID/fd/2\napprove curl "+secret+"\nfail "+secret)
		ns.Settled("job")
		Eventually(ns.Notes).Should(ContainElement(ContainSubstring("TurnFailed")))
		timeline, err := json.Marshal(ns.Timeline("job"))
		Expect(err).NotTo(HaveOccurred())
		log, err := cluster.ManagerLog()
		Expect(err).NotTo(HaveOccurred())
		Expect(string(timeline)).To(And(ContainSubstring("TOKEN=[masked]"), Not(ContainSubstring("BOBBIN_MASK")), Not(ContainSubstring("KUBERNETES_"))))
		Expect(fmt.Sprint(string(timeline), streamed(ns.Timeline("job")), ns.Status("job"), ns.Notes(), log)).NotTo(ContainSubstring(secret[4:]))
	})

	Describe("with a store that is behind the cluster", func() {
		replaceStore := func(ctx SpecContext, with string) {
			cluster.KillManager()
			files, _ := filepath.Glob(filepath.Join(cluster.DataDir, "bobbin.db*"))
			for _, file := range files {
				Expect(os.Remove(file)).To(Succeed())
			}
			if with != "" {
				Expect(os.Rename(with, filepath.Join(cluster.DataDir, "bobbin.db"))).To(Succeed())
			}
			Expect(cluster.StartManager(ctx)).To(Succeed())
		}
		expectNothingRunsAgain := func() {
			ns.Reason("job", "OutcomeUnknown")
			Expect(harness.Turns(ns.Settled("job"))).To(ConsistOf(HavePrefix("t1 Completed"), HavePrefix("t2 Completed"), "t3 Failed OutcomeUnknown", "t4 Held HistoryLost"))
			Expect(harness.Bodies[event.SystemError](ns.Timeline("job"), event.TypeSystemError)).To(ContainElement(HaveField("Code", "history_gap")))
			ns.FollowUp("job", v1alpha1.Turn{Name: "next", Prompt: "sh cat file"})
			Expect(ns.Ready("job").LastMessage).To(Equal("kept"))
			Expect(ns.Prompts("job")).To(Equal([]string{"sh echo kept > file", "second", "third\nhang", "sh cat file"}))
		}
		const moreTurns = `spec: {turns: [{name: t1, prompt: "sh echo kept > file"}, {name: t2, prompt: second}, {name: t3, prompt: "third\nhang"}, {name: t4, prompt: fourth}]}`
		runOn := func() {
			ns.Patch(&v1alpha1.Thread{}, "job", moreTurns)
			Eventually(func() []string { return harness.Turns(ns.Status("job")) }).Should(ContainElement("t3 Running"))
			Eventually(ns.Prompts).WithArguments("job").Should(HaveLen(3))
		}
		BeforeEach(func() {
			ns.Provider("puppet", "")
			ns.Thread("job", "puppet", "", "sh echo kept > file")
			ns.Ready("job")
		})

		It("runs no delivered turn again after the store is lost", func(ctx SpecContext) {
			runOn()
			replaceStore(ctx, "")
			expectNothingRunsAgain()
		})

		It("runs no delivered turn again after an old backup is restored", func(ctx SpecContext) {
			backup := filepath.Join(cluster.Dir, "backup.db")
			live := cluster.OpenStore()
			Expect(live.Backup(ctx, backup)).To(Succeed())
			Expect(live.Close()).To(Succeed())
			runOn()
			replaceStore(ctx, backup)
			expectNothingRunsAgain()
		})
	})
})
