package providers

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/test/harness"
)

var _ = Describe("The default pool", func() {
	It("fails no turn of a backlog with follow-ups, while its Provider is edited", func() {
		ns.Provider("puppet", "")
		stopEditing := ns.KeepEditing("puppet", 3*time.Second)
		threads := ns.Drain(harness.Backlog{Provider: "puppet", Threads: 30, FollowUps: 1, Prompt: func(string) string { return "sleep 500" }})
		Expect(stopEditing()).To(BeNumerically(">", 0))
		harness.ExpectAllCompleted(threads, 2)
	})

	DescribeTable("has a spare for each new thread", func(spec string, places int) {
		ns.Provider("puppet", spec)
		used := map[string]bool{}
		for i := range 4 {
			var spare corev1.Pod
			Eventually(ns.Pods).Should(ContainElement(Satisfy(func(pod corev1.Pod) bool { return !used[pod.Name] }), &spare))
			Eventually(providerStatus).WithArguments("puppet").Should(Satisfy(func(status v1alpha1.ProviderStatus) bool {
				return status.ReadyPods == int32(min(i+1, places))
			}))
			name := fmt.Sprint("t", i)
			ns.Thread(name, "puppet", "", "hello")
			used[spare.Name] = true
			Expect(ns.Ready(name).Claim).To(Equal(spare.Name))
		}
	},
		Entry("while it has room", "", 10),
		Entry("once every place has been used", "pool: {maxPods: 2}", 2),
	)

	It("gives up its spare to a follow-up when a quota allows only one pod", func() {
		ns.Kubectl("", "create", "quota", "one", "--hard=pods=1")
		ns.Provider("puppet", "timeouts: {idlePod: 1s}")
		ns.Thread("job", "puppet", "", "first")
		used := ns.Ready("job").Claim
		Eventually(ns.Pods).Should(ConsistOf(HaveField("Name", Not(Equal(used)))))
		ns.FollowUp("job", v1alpha1.Turn{Name: "next", Prompt: "second"})
		Expect(ns.Ready("job").LastMessage).To(Equal("second"))
	})

	It("is not Ready until its first bridge has opened a session", func() {
		ns.Provider("puppet", "bridgeOptions: {refuse: unknown flag}")
		Expect(ns.ProviderCondition("puppet", v1alpha1.ConditionStalled, "SessionFailed")).To(ContainSubstring("unknown flag"))
		ns.Patch(&v1alpha1.Provider{}, "puppet", "spec: {bridgeOptions: null}")
		ns.ProviderCondition("puppet", v1alpha1.ConditionReady, "Serving")
	})
})
