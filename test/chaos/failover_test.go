//go:build e2e

package chaos

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	. "bobbin.dev/bobbin/test/expect"
	"bobbin.dev/bobbin/test/harness"
)

// A failover to a standby that was behind takes commits from under running managers.
var _ = DescribeTable("When PostgreSQL loses its latest commits, each thread shows a gap and nothing is sent again", Label("failover"), func(ctx SpecContext, replicas int) {
	const endless = "count 1000000 20"
	cluster := start(ctx, replicas)
	ns := cluster.Namespace()
	ns.Provider("puppet", "pool: {threadsPerPod: 8, maxPods: 1}")
	ns.ProviderOf("own", "puppet", "pool: {minPods: 0}")
	ns.Thread("streaming", "puppet", "", endless)
	ns.Thread("idle", "puppet", "", "hello")
	ns.Reason("streaming", "AgentWorking")
	ns.Ready("idle")

	failOver := Must(cluster.Postgres.Standby())
	ns.FollowUp("idle", v1alpha1.Turn{Name: "t2", Prompt: "hello again"})
	ns.Thread("new", "puppet", "", endless)
	ns.Thread("new-claim", "own", "", "sh echo kept > file", endless)
	ns.Thread("ended", "own", "", "sh echo kept > file")
	wanted := map[string][]string{
		"streaming": {"t1 Failed OutcomeUnknown"},
		"idle":      {"t1 Completed", "t2 Completed HistoryLost"},
		"new":       {"t1 Failed OutcomeUnknown"},
		"new-claim": {"t1 Completed HistoryLost", "t2 Failed OutcomeUnknown"},
		"ended":     {"t1 Completed HistoryLost"},
	}
	ns.Ready("idle")
	ns.Ready("ended")
	for _, name := range []string{"streaming", "new", "new-claim"} {
		Eventually(ns.Status).WithArguments(name).Should(HaveField("LastMessage", ContainSubstring("1 2 3")))
	}
	Eventually(ns.Status).WithArguments("streaming").Should(HaveField("LastSequence", BeNumerically(">", len(ns.Timeline("streaming")))))
	// A failover takes longer than a manager puts a progress update off.
	cluster.Postgres.Crash()
	time.Sleep(3 * time.Second)
	Expect(failOver(ctx)).To(Succeed())

	for name, turns := range wanted {
		Eventually(func() []string { return harness.Turns(ns.Status(name)) }).Should(Equal(turns), name)
		Expect(harness.Bodies[event.SystemError](ns.Timeline(name), event.TypeSystemError)).To(ContainElement(HaveField("Code", "history_gap")), name)
	}
	for name, turns := range wanted {
		prompt := map[string]string{"puppet": "kept", "own": "sh cat file"}[harness.Get[v1alpha1.Thread](ns, name).Spec.ProviderRef.Name]
		ns.FollowUp(name, v1alpha1.Turn{Name: "next", Prompt: prompt})
		Expect(ns.Ready(name).LastMessage).To(Equal("kept"), name)
		Expect(ns.Prompts(name)).To(HaveLen(len(turns)+1), name)
	}
},
	Entry("under one replica", 1),
	Entry("under three", 3),
)
