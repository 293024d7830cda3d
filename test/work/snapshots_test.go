//go:build e2e

package work

import (
	"fmt"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/test/harness"
)

var _ = Describe("The snapshots of a thread on Gitea", func() {
	BeforeEach(func() {
		withRepository()
		provider("")
	})
	gone := func(name string) {
		GinkgoHelper()
		Eventually(func() error { return ns.Client.Get(background, client.ObjectKey{Name: name}, &v1alpha1.Thread{}) }).Should(Satisfy(apierrors.IsNotFound))
	}

	It("let rejected work outlive expireAfter and ttl, for retry to push with no turn of the agent's", func() {
		lift := protect()
		ns.Thread("job", "puppet", fmt.Sprintf("ttl: 1ms\nworkspace: {expireAfter: 1ms, git: {url: %q}, push: {branch: %s}}", url, branch),
			"sh echo one > one", "sh echo two > two")
		Expect(ns.Reason("job", "PushFailed")).To(ContainSubstring("protected"))
		Eventually(ns.Status).WithArguments("job").Should(HaveField("Claim", ""))
		Eventually(ns.Notes).Should(ContainElement(HavePrefix("TTLIgnored")))
		Expect(bobbin("prune", "--older-than", "1ms")).To(BeEmpty())
		id := ns.Status("job").ThreadID

		lift()
		bobbin("retry", "job")
		gone("job")
		Expect(pushedFiles()).To(Equal("README list one two"))
		Expect(harness.Bodies[event.TurnStarted](ns.TimelineOf(id), event.TypeTurnStarted)).To(HaveLen(2))
		Expect(sh(checkout("job"), "cat one two; git status --short")).To(Equal("one\ntwo"))
	})

	It("let an expired thread go on from its branch, its unpushed files and its session", func() {
		job("", "echo one > one")
		ns.Ready("job")
		add(v1alpha1.ActionPrompt, "sh echo draft > draft; rm README\nfail on purpose")
		ns.Settled("job")
		claim := ns.Status("job").Claim
		expire("job")
		Eventually(ns.Claims).ShouldNot(ContainElement(HaveField("Name", claim)))
		personPushes("echo theirs > theirs")
		add(v1alpha1.ActionPrompt, "history")
		status := ns.Ready("job")
		Expect(status.LastMessage).To(HavePrefix("sh echo one > one | sh echo draft"))
		Expect(status.ContextLost).To(BeEmpty())
		Expect(pushedFiles()).To(Equal("draft list one theirs"))

		By("forking it while it is expired")
		expire("job")
		ns.Thread("copy", "puppet", "forkFrom: {threadRef: {name: job}}", "sh ls | xargs")
		Expect(ns.Ready("copy").LastMessage).To(Equal("draft list one theirs"))
	})

	It("are current after the pod is lost mid-turn, and replace a workspace that is lost", func() {
		ns.Thread("job", "puppet", pushing(), "sh echo half > half\nhang")
		ns.Reason("job", "AgentWorking")
		Eventually(workspaceOf("job") + "/half").Should(BeAnExistingFile())
		ns.Delete(&corev1.Pod{}, ns.Status("job").Claim)
		Expect(lastTurn("job")).To(failed("OutcomeUnknown"))
		Eventually(ns.Status).WithArguments("job").Should(HaveField("Workspace", HaveValue(HaveField("Snapshot", v1alpha1.SnapshotWhole))))
		Expect(bobbin("diff", "job", "--raw")).To(ContainSubstring("+half"))

		Expect(os.RemoveAll(workspaceOf("job"))).To(Succeed())
		Expect(agent("echo rest >> half")).To(completed())
		Expect(onBranch("cat half")).To(Equal("half\nrest"))
	})

	It("give a fork, and checkout, the files of an earlier turn", func() {
		ns.Thread("job", "puppet", fmt.Sprintf("workspace: {git: {url: %q}}", url),
			"sh echo first > file; git add file; git commit -qm First; echo loose > loose; ln -s file link; chmod +x list",
			"sh echo second > file; rm loose; echo later > later")
		ns.Ready("job")
		const describe = "cat file; git status --short; git log -1 --format=%s"
		const first = "first\n M list\n?? link\n?? loose\nFirst"
		ns.Thread("copy", "puppet", "forkFrom: {threadRef: {name: job}, turn: t1}", "sh "+describe)
		status := ns.Ready("copy")
		Expect(status.LastMessage).To(Equal(first))
		Expect(status.Fork.FilesAfter).To(Equal("t1"))

		// A Thread's age begins at the end of the second in which it settled.
		Eventually(bobbin).WithArguments("prune", "--older-than", "1ms", "--dry-run").Should(ContainSubstring("thread/job would be deleted"))
		bobbin("prune", "--older-than", "1ms")
		gone("job")
		Expect(sh(checkout("job", "--after", "t1"), describe)).To(Equal(first))
		bobbin("checkout", "job", clone)
		Expect(sh(clone, "git branch --show-current; cat file later")).To(Equal("bobbin/job\nsecond\nlater"))
		Expect(refused("checkout", "job", clone)).To(ContainSubstring("has changes of its own"))
	})
})
