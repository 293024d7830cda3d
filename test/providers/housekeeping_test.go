package providers

import (
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/test/harness"
)

var _ = Describe("Housekeeping", func() {
	It("frees an expired workspace and keeps its Thread, which can go on", func() {
		ns.Provider("puppet", "pool: {minPods: 0}")
		ns.Thread("job", "puppet", "workspace: {expireAfter: 1ms}", "sh touch old; ls")
		ns.Ready("job")
		Eventually(ns.Claims).Should(BeEmpty())
		Eventually(ns.Status).WithArguments("job").Should(And(HaveField("Claim", ""), HaveField("LastMessage", "old"), HaveField("Phase", v1alpha1.PhaseIdle)))
		ns.FollowUp("job", v1alpha1.Turn{Name: "next", Prompt: "sh touch new; ls"})
		Expect(ns.Ready("job")).To(And(HaveField("LastMessage", "new\nold"), HaveField("ContextLost", "")))
	})

	It("deletes a Thread after its TTL, but never one that was applied (F16)", func(ctx SpecContext) {
		const manifest = `{apiVersion: bobbin.dev/v1alpha1, kind: Thread, metadata: {name: NAME}, spec: {providerRef: {name: echo}, ttl: 1ms, turns: [{name: a, prompt: hi}]}}`
		ns.Provider("echo", "pool: {threadsPerPod: 4}")
		ns.Kubectl(strings.Replace(manifest, "NAME", "created", 1), "create", "-f", "-")
		ns.Kubectl(strings.Replace(manifest, "NAME", "client", 1), "apply", "-f", "-")
		ns.Kubectl(strings.Replace(manifest, "NAME", "server", 1), "apply", "--server-side", "-f", "-")
		Eventually(func() error { return ns.Client.Get(ctx, client.ObjectKey{Name: "created"}, &v1alpha1.Thread{}) }).Should(Satisfy(apierrors.IsNotFound))
		Eventually(func() (ignored []string) {
			return slices.DeleteFunc(ns.Notes(), func(note string) bool { return !strings.HasPrefix(note, "TTLIgnored") })
		}).Should(HaveLen(2))
		ns.Ready("client")
		ns.Ready("server")
	})

	It("places no thread on a volume that is nearly full, and says so", func() {
		ns.Provider("puppet", "{pool: {threadsPerPod: 4}, storage: {minFree: 1Ei}}")
		ns.Thread("first", "puppet", "", "hi")
		full := ns.Ready("first").Claim
		Expect(ns.ProviderCondition("puppet", v1alpha1.ConditionDegraded, "VolumeNearlyFull")).To(ContainSubstring(full))
		ns.Thread("second", "puppet", "", "hi")
		Expect(ns.Ready("second").Claim).NotTo(Equal(full))
	})

	It("stops a thread that floods a shared pod, while the others go on", func() {
		ns.Provider("puppet", "pool: {threadsPerPod: 2}")
		ns.Thread("quiet", "puppet", "", "steer")
		ns.Reason("quiet", "AgentWorking")
		ns.Thread("loud", "puppet", "", strings.Repeat("big 4000000\n", 300)+"hang")
		ns.Reason("loud", "Flooding")
		finish("quiet")
		ns.Ready("quiet")
	})

	It("names a pod that hangs in Terminating, and replaces it only once it is gone (F3)", func() {
		ns.Provider("puppet", "pool: {minPods: 0}")
		ns.Thread("job", "puppet", "", "sh echo kept > file")
		old := harness.Get[corev1.Pod](ns, ns.Ready("job").Claim)
		ns.Patch(&corev1.Pod{}, old.Name, "metadata: {finalizers: [example.com/dead-node]}")
		ns.Delete(&corev1.Pod{}, old.Name, client.GracePeriodSeconds(0))
		Eventually(providerStatus).WithArguments("puppet").Should(HaveField("ReadyPods", int32(0)))
		ns.FollowUp("job", v1alpha1.Turn{Name: "next", Prompt: "sh cat file"})
		Eventually(func() string { return harness.Condition(ns.Status("job").CommonStatus, v1alpha1.ConditionReady).Reason }, 2*time.Minute).Should(Equal("PodStuckTerminating"))
		Expect(harness.Get[corev1.Pod](ns, old.Name).UID).To(Equal(old.UID))
		ns.Patch(&corev1.Pod{}, old.Name, "metadata: {finalizers: null}")
		Expect(ns.Ready("job").LastMessage).To(Equal("kept"))
	})
})
