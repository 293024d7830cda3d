package threads

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	. "bobbin.dev/bobbin/test/expect"
	"bobbin.dev/bobbin/test/harness"
)

var _ = Describe("A fork that cannot be made yet", func() {
	It("is made from the store once its source has expired", func() {
		ns.Provider("puppet", "pool: {threadsPerPod: 4}")
		ns.Thread("job", "puppet", "workspace: {expireAfter: 1ms}", "sh echo kept > file")
		ns.Ready("job")
		Eventually(ns.Status).WithArguments("job").Should(HaveField("Claim", ""))
		ns.Thread("copy", "puppet", "forkFrom: {threadRef: {name: job}}", "sh cat file", "history")
		Expect(ns.Ready("copy").LastMessage).To(Equal("sh echo kept > file | sh cat file"))
		Expect(harness.Messages(ns.Timeline("copy"))[0]).To(Equal("kept"))
	})

	It("is left alone until its source changes", func() {
		ns.Provider("puppet", "pool: {threadsPerPod: 4}")
		ns.Thread("job", "puppet", "", "hi")
		ns.Thread("failed", "puppet", "forkFrom: {threadRef: {name: job}, turn: unknown}")
		ns.Thread("waiting", "puppet", "forkFrom: {threadRef: {name: later}}", "history")
		ns.Reason("failed", "ForkFailed")
		ns.Reason("waiting", "WaitingForSource")
		reconciles := func() float64 {
			return Must(harness.Scrape(http.DefaultClient, cluster.MetricsURL, "controller_runtime_reconcile_total", `controller="thread"`))
		}
		Expect(reconciles()).To(BeNumerically(">", 0))
		Eventually(func() float64 {
			before := reconciles()
			time.Sleep(1500 * time.Millisecond)
			return reconciles() - before
		}).Should(BeZero())
		ns.Thread("later", "puppet", "", "first")
		Expect(ns.Ready("waiting").LastMessage).To(Equal("first"))
	})

	It("is made once the Provider's agent can fork", func() {
		ns.Provider("puppet", `{pool: {threadsPerPod: 4}, env: [{name: PUPPET_CAPABILITIES, value: '{"sessionRestore":true}'}]}`)
		ns.Thread("job", "puppet", "", "first")
		ns.Ready("job")
		// Until the Provider shows its handshake, a fork is tried, and its turn fails for good.
		ns.ProviderCondition("puppet", v1alpha1.ConditionReady, "Serving")
		ns.Thread("copy", "puppet", "forkFrom: {threadRef: {name: job}}", "history")
		ns.Reason("copy", "ForkFailed")
		ns.Patch(&v1alpha1.Provider{}, "puppet", "spec: {env: null}")
		Expect(ns.Ready("copy").LastMessage).To(Equal("first"))
	})
})
