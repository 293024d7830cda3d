package threads

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	. "bobbin.dev/bobbin/test/expect"
)

var _ = Describe("A value that the agent wrote to a file", func() {
	const secret = "hunter2-correct-horse"
	var oldPod corev1.Pod
	BeforeEach(func() {
		repository := GinkgoT().TempDir()
		Expect(exec.Command("git", "init", "--quiet", repository).Run()).To(Succeed())
		ns.Secret("key", map[string]string{"KEY": secret})
		ns.Provider("puppet", "env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: key, key: KEY}}}]")
		ns.Thread("job", "puppet", "workspace: {git: {url: 'file://"+repository+"'}}", "sh echo token $TOKEN > notes")
		claim := ns.Ready("job").Claim
		Expect(ns.Pods()).To(ContainElement(HaveField("Name", claim), &oldPod))
	})
	awaitNewPods := func() {
		revision := oldPod.Annotations[v1alpha1.AnnotationRevision]
		Eventually(ns.Pods).ShouldNot(ContainElement(HaveField("Annotations", HaveKeyWithValue(v1alpha1.AnnotationRevision, revision))))
	}
	expectMasked := func(thread, message string) {
		GinkgoHelper()
		Expect(ns.Ready(thread).LastMessage).To(Equal(message))
		Expect(string(Must(json.Marshal(ns.Timeline(thread))))).To(And(ContainSubstring("+token [masked]"), Not(ContainSubstring(secret))))
	}
	const show = "sh echo more >> notes; echo $(head -1 notes) now $TOKEN."

	It("stays masked once it is taken out of the Provider, in a fork too", func() {
		ns.Patch(&v1alpha1.Provider{}, "puppet", "spec: {env: null}")
		awaitNewPods()
		ns.FollowUp("job", v1alpha1.Turn{Name: "next", Prompt: show})
		expectMasked("job", "token [masked] now .")

		ns.Thread("copy", "puppet", "forkFrom: {threadRef: {name: job}}", show)
		expectMasked("copy", "token [masked] now .")

		By("not leaving the value where the agent could read it")
		Expect(filepath.WalkDir(filepath.Join(ns.Volume(oldPod.Name), "data", ".bobbin-masked"), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				Expect(path + string(Must(os.ReadFile(path)))).NotTo(ContainSubstring(secret))
			}
			return err
		})).To(Succeed())
	})

	It("stays masked once its Secret is rotated", func() {
		ns.Patch(&corev1.Secret{}, "key", "stringData: {KEY: another-long-value}")
		// The manager does not watch Secrets, and reads them again when the Provider changes.
		ns.Patch(&v1alpha1.Provider{}, "puppet", "spec: {display: {order: 1}}")
		awaitNewPods()
		ns.FollowUp("job", v1alpha1.Turn{Name: "next", Prompt: show})
		expectMasked("job", "token [masked] now [masked].")
	})
})
