package threads

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/test/harness"
)

// removeUnfinalized takes a Thread away as the loss of etcd would, while the manager is down.
func removeUnfinalized(ctx SpecContext, name string) {
	GinkgoHelper()
	cluster.KillManager()
	ns.Patch(&v1alpha1.Thread{}, name, "metadata: {finalizers: null}")
	deleteThread(ctx, name)
	Expect(cluster.StartManager(ctx)).To(Succeed())
}

// remakeNamespace deletes the namespace, and makes another of its name with the same Provider.
func remakeNamespace(ctx SpecContext) {
	GinkgoHelper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ns.Name}}
	Expect(cluster.Client.Delete(ctx, namespace)).To(Succeed())
	Eventually(func() error { return cluster.Client.Get(ctx, client.ObjectKeyFromObject(namespace), namespace) }).Should(Satisfy(apierrors.IsNotFound))
	Expect(cluster.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ns.Name}})).To(Succeed())
	ns.Provider("puppet", "")
}

func endings(threadID string) func() []event.TurnSettled {
	return func() []event.TurnSettled {
		return harness.Bodies[event.TurnSettled](ns.TimelineOf(threadID), event.TypeTurnSettled)
	}
}

var _ = Describe("A Thread that goes and comes back", func() {
	BeforeEach(func() { ns.Provider("puppet", "") })

	It("keeps a held turn held until a Continue", func(ctx SpecContext) {
		ns.Thread("job", "puppet", "id: nightly", "fail no", "second")
		held := []string{"t1 Failed AgentFailed", "t2 Held EarlierTurnFailed"}
		Expect(harness.Turns(ns.Settled("job"))).To(Equal(held))
		deleteThread(ctx, "job")
		ns.Thread("job", "puppet", "id: nightly", "fail no", "second")
		Expect(harness.Turns(ns.Settled("job"))).To(Equal(held))
		ns.FollowUp("job", v1alpha1.Turn{Name: "go", Action: v1alpha1.ActionContinue})
		Expect(ns.Ready("job").LastMessage).To(Equal("second"))
	})

	It("keeps its running turn's budget while it is gone", func(ctx SpecContext) {
		gate, open := harness.Gate()
		ns.Thread("job", "puppet", "budget: {tokens: 100}", gate+"\nusage 10000\nhang")
		ns.Reason("job", "AgentWorking")
		id := ns.Status("job").ThreadID
		removeUnfinalized(ctx, "job")
		open()
		Eventually(endings(id)).Should(ConsistOf(HaveField("Reason", "BudgetExceeded")))
	})

	It("has its running turn's work pushed while it is gone", func(ctx SpecContext) {
		git := harness.NewGitServer("")
		git.Repository("shop.git", map[string]string{"README": "shop"})
		gate, open := harness.Gate()
		spec := "workspace: {git: {url: " + git.Git("shop.git", "rev-parse", "--absolute-git-dir") + "}, push: {branch: agents/job}}"
		prompt := "sh echo done > file\n" + gate
		ns.Thread("job", "puppet", spec, prompt)
		ns.Reason("job", "AgentWorking")
		id := ns.Status("job").ThreadID
		removeUnfinalized(ctx, "job")
		open()
		Eventually(endings(id)).Should(ConsistOf(HaveField("State", "Completed")))
		Expect(git.Git("shop.git", "show", "agents/job:file")).To(Equal("done"))
		ns.Thread("job", "puppet", spec, prompt)
		Expect(ns.Ready("job")).To(And(HaveField("ThreadID", id), HaveField("Workspace.Branch", "agents/job")))
	})

	It("in a new namespace of the same name is the same conversation only if it has one of its prompts", func(ctx SpecContext) {
		ids := map[string]string{}
		for _, name := range []string{"restored", "guessed", "empty", "unfinalized"} {
			ns.Thread(name, "puppet", "id: "+name, "the private prompt of "+name)
			ids[name] = ns.Ready(name).ThreadID
		}
		removeUnfinalized(ctx, "unfinalized")
		remakeNamespace(ctx)

		ns.Thread("restored", "puppet", "id: restored", "the private prompt of restored", "next")
		Expect(ns.Ready("restored").ThreadID).To(Equal(ids["restored"]))
		Expect(ns.Prompts("restored")).To(Equal([]string{"next"}))
		ns.Thread("guessed", "puppet", "id: guessed", "a guess")
		ns.Thread("empty", "puppet", "id: empty")
		ns.Thread("unfinalized", "puppet", "")
		for _, name := range []string{"guessed", "empty", "unfinalized"} {
			Expect(ns.Ready(name).ThreadID).NotTo(Equal(ids[name]), name)
		}
	})
})
