package providers

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/test/harness"
)

func finish(thread string) {
	GinkgoHelper()
	ns.FollowUp(thread, v1alpha1.Turn{Name: "finish", Action: v1alpha1.ActionSteer, Prompt: "finish"})
}

var _ = Describe("A pool", func() {
	It("goes from no pods to maxPods and back, queues in order, and resumes an old thread with its files", func() {
		ns.Provider("puppet", "{pool: {threadsPerPod: 2, minPods: 0, maxPods: 2}, timeouts: {idlePod: 500ms}}")
		ns.ProviderCondition("puppet", v1alpha1.ConditionReady, "Serving")
		Eventually(ns.Pods).Should(BeEmpty())
		Eventually(ns.Claims).Should(BeEmpty())
		for i := range 6 {
			ns.Thread(fmt.Sprint("t", i), "puppet", "", fmt.Sprint("sh echo ", i, " > file\nsteer"))
			ns.Reason(fmt.Sprint("t", i), map[bool]string{true: "AgentWorking", false: "PoolFull"}[i < 4])
		}
		Expect(ns.Pods()).To(HaveLen(2))
		finish("t0")
		ns.Reason("t4", "AgentWorking")
		Expect(ns.Status("t5").Phase).To(Equal(v1alpha1.PhasePending))
		for i := 1; i < 6; i++ {
			ns.Reason(fmt.Sprint("t", i), "AgentWorking")
			finish(fmt.Sprint("t", i))
		}
		Eventually(ns.Pods).Should(BeEmpty())
		ns.FollowUp("t3", v1alpha1.Turn{Name: "again", Prompt: "sh cat file"})
		Expect(ns.Ready("t3").LastMessage).To(Equal("3"))
	})

	It("runs a turn that arrives just as its idle pod is being removed (F4)", func() {
		ns.Provider("puppet", "{pool: {minPods: 0}, timeouts: {idlePod: 20ms}}")
		ns.Thread("job", "puppet", "", "0")
		prompts := []string{"0"}
		for i := 1; i <= 12; i++ {
			ns.Ready("job")
			time.Sleep(time.Duration(i*3) * time.Millisecond)
			prompts = append(prompts, fmt.Sprint(i))
			ns.FollowUp("job", v1alpha1.Turn{Name: fmt.Sprint("f", i), Prompt: fmt.Sprint(i)})
		}
		ns.Ready("job")
		Expect(ns.Prompts("job")).To(Equal(prompts))
	})

	It("keeps a session and its pod while background work is open", func() {
		const task = `"key":{"providerItemId":"bg"},"item":{"type":"delegation","childRef":"c","label":"helper","background":true}`
		ns.Provider("puppet", "{pool: {minPods: 0}, timeouts: {idlePod: 1ms, idleSession: 1ms}}")
		ns.Thread("job", "puppet", "", `delta {"kind":"item.open",`+task+`}`)
		ns.Ready("job")
		Consistently(ns.Methods, 1500*time.Millisecond).WithArguments("job").Should(HaveLen(2))
		ns.FollowUp("job", v1alpha1.Turn{Name: "done", Prompt: `delta {"kind":"item.close","status":"completed",` + task + `}`})
		Eventually(ns.Pods).Should(BeEmpty())
		Expect(harness.Turns(ns.Ready("job"))).To(HaveLen(2))
	})
})
