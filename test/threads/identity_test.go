package threads

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/test/harness"
)

func deleteThread(ctx SpecContext, name string) {
	GinkgoHelper()
	ns.Delete(&v1alpha1.Thread{}, name)
	Eventually(func() error { return ns.Client.Get(ctx, client.ObjectKey{Name: name}, &v1alpha1.Thread{}) }).Should(Satisfy(apierrors.IsNotFound))
}

var _ = Describe("Identity and deletion", func() {
	It("frees a deleted Thread's workspace, keeps its timeline, and starts afresh under its name", func(ctx SpecContext) {
		ns.Provider("puppet", "pool: {threadsPerPod: 4}")
		ns.Thread("job", "puppet", "", "first\nhang")
		workspace := filepath.Join(ns.Volume(midTurn("job")), "workspaces", ns.Status("job").ThreadID)
		old := ns.Status("job")
		deleteThread(ctx, "job")
		Eventually(workspace).ShouldNot(BeAnExistingFile())
		Expect(harness.Messages(ns.TimelineOf(old.ThreadID))).To(Equal([]string{"first"}))
		Expect(filepath.Join(ns.Volume(old.Claim), "data", "received.ndjson")).To(WithTransform(readFile, ContainSubstring("thread/discard")))

		ns.Thread("job", "puppet", "", "first")
		Expect(ns.Ready("job").ThreadID).NotTo(Equal(old.ThreadID))
		Expect(ns.Prompts("job")).To(HaveLen(1))
	})

	It("gives each thread a claim of its own by default, and frees it with the Thread", func(ctx SpecContext) {
		ns.Provider("puppet", "pool: {minPods: 0, maxPods: 1}")
		ns.Thread("a", "puppet", "", "a")
		ns.Thread("b", "puppet", "", "b")
		Expect(ns.Ready("a").Claim).NotTo(Equal(ns.Ready("b").Claim))
		deleteThread(ctx, "a")
		deleteThread(ctx, "b")
		Eventually(ns.Claims).Should(BeEmpty())
		Expect(ns.Pods()).To(BeEmpty())
	})

	It("takes a conversation up by spec.id, and repeats no turn", func(ctx SpecContext) {
		ns.Provider("puppet", "")
		ns.Thread("a", "puppet", "id: nightly", "first")
		id := ns.Ready("a").ThreadID
		ns.Thread("b", "puppet", "id: nightly", "first", "second")
		Expect(ns.Reason("b", "IDInUse")).To(ContainSubstring("Thread a"))
		deleteThread(ctx, "a")
		Expect(ns.Ready("b")).To(And(HaveField("ThreadID", id), HaveField("ContextLost", Not(BeEmpty()))))
		Expect(harness.Messages(ns.Timeline("b"))).To(Equal([]string{"first", "second"}))
	})

	DescribeTable("a Thread that comes back without having gone through its finalizer", func(ctx SpecContext, first string, same bool) {
		ns.Provider("puppet", "")
		ns.Thread("job", "puppet", "", "first")
		id := ns.Ready("job").ThreadID
		cluster.KillManager()
		ns.Patch(&v1alpha1.Thread{}, "job", "metadata: {finalizers: null}")
		deleteThread(ctx, "job")
		ns.Thread("job", "puppet", "", first, "history")
		Expect(cluster.StartManager(ctx)).To(Succeed())
		status := ns.Ready("job")
		continued := status.ThreadID == id
		Expect(continued).To(Equal(same))
		Expect(ns.Prompts("job")).To(Equal([]string{first, "history"}))
	},
		Entry("goes on if its delivered turns match", "first", true),
		Entry("is a new conversation if they do not", "other", false),
	)

	It("keeps workspaces when the Provider is deleted, and goes on when it is back", func() {
		ns.Provider("puppet", "")
		ns.Thread("job", "puppet", "", "sh echo kept > file")
		ns.Ready("job")
		ns.Delete(&v1alpha1.Provider{}, "puppet")
		Eventually(ns.Pods).Should(BeEmpty())
		ns.FollowUp("job", v1alpha1.Turn{Name: "next", Prompt: "sh cat file"})
		ns.Reason("job", "ProviderNotFound")
		ns.ProviderOf("puppet", "puppet", "")
		Expect(ns.Ready("job").LastMessage).To(Equal("kept"))
	})
})
