//go:build e2e

package chaos

import (
	"cmp"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/hack/checkout"
	"bobbin.dev/bobbin/hack/devcluster"
	. "bobbin.dev/bobbin/test/expect"
	"bobbin.dev/bobbin/test/harness"
)

// UPGRADE_FROM is a folder with an earlier manager and bridgepod. The default is this build's.
var _ = It("serves the pods of an earlier manager, and replaces them between turns", Label("upgrade"), func(ctx SpecContext) {
	current := Must(checkout.Build(ctx))
	installed := GinkgoT().TempDir()
	install := func(from string, programs ...string) {
		for _, program := range programs {
			link := filepath.Join(installed, program)
			Expect(os.Symlink(filepath.Join(from, program), link+".new")).To(Succeed())
			Expect(os.Rename(link+".new", link)).To(Succeed())
		}
	}
	install(cmp.Or(os.Getenv("UPGRADE_FROM"), current), "manager", "bridgepod")
	cluster := harness.Start(devcluster.Options{BinDir: installed})
	ns := cluster.Namespace()
	load := startWorkload(ns, 1, 2)

	// Nothing reads the store before the upgrade, since opening it would migrate it.
	const secret = "sk-kept-from-the-timeline"
	ns.Secret("key", map[string]string{"KEY": secret})
	ns.ProviderOf("own", "puppet", "envFrom: [{secretRef: {name: key}}]")
	ns.Thread("asking", "own", "", "approve make")
	ns.Asked("asking")
	gate := filepath.Join(GinkgoT().TempDir(), "gate")
	ns.Thread("job", "own", "", "sh echo kept > file\ncount 1500 2\nawait "+gate+"\nspell KEY\napprove make")
	Eventually(ns.Status).WithArguments("job").Should(HaveField("LastMessage", ContainSubstring("1 2 3")))
	pod := func() *corev1.Pod { return harness.Get[corev1.Pod](ns, ns.Status("job").Claim) }
	first := pod()

	By("replacing the manager alone, so that the old pods take further turns")
	cluster.StopManager()
	install(current, "manager")
	Expect(cluster.StartManager(ctx)).To(Succeed())
	Expect(os.WriteFile(gate, nil, 0o600)).To(Succeed())
	load.awaitStreaming("the upgrade")
	ns.Answer("asking", "decision: deny")
	Expect(ns.Ready("asking").LastMessage).To(Equal("denied"))
	asked := ns.Asked("job")
	Expect(pod().UID).To(Equal(first.UID))
	ns.FollowUp("job", v1alpha1.Turn{Name: "t2", Prompt: "steer"})
	Expect(ns.TryAnswer(asked.Name, "decision: allow_once")).To(Succeed())
	Eventually(func() []string { return harness.Turns(ns.Status("job")) }).Should(Equal([]string{"t1 Completed", "t2 Running"}))
	second := pod()

	By("naming the new image, which replaces each pod once its turn has ended")
	cluster.StopManager()
	install(current, "bridgepod")
	cluster.AddManagerArgs("--image", "bobbin:newer")
	Expect(cluster.StartManager(ctx)).To(Succeed())
	load.awaitStreaming("the new image")
	Expect(pod().UID).To(Equal(second.UID))
	ns.FollowUp("job", v1alpha1.Turn{Name: "steer", Action: v1alpha1.ActionSteer, Prompt: "on"})
	ns.Ready("job")
	Eventually(ns.Pods).Should(HaveEach(HaveField("Spec.InitContainers", HaveEach(HaveField("Image", "bobbin:newer")))))
	ns.FollowUp("job", v1alpha1.Turn{Name: "t3", Prompt: "sh cat file"})
	Expect(ns.Ready("job").ContextLost).To(BeEmpty())

	events := ns.Timeline("job")
	Expect(events[len(events)-1].Sequence).To(BeEquivalentTo(len(events)))
	Expect(harness.Messages(events)).To(HaveExactElements(counted(1500), HaveSuffix("[masked]"), "allowed", "steered: on", "kept"))
	Expect(ns.Prompts("job")).To(HaveLen(4))
	load.awaitStreaming("the pods' replacement")
	Expect(load.finish()).To(And(HaveLen(1), HaveKey("Completed")))
})
