//go:build e2e

package e2e

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/crane"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/test/harness"
)

func evict(pod *corev1.Pod, dryRun ...string) error {
	// The client would wait out the server's Retry-After ten times.
	return bobbin.Clientset.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").MaxRetries(0).
		Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, DeleteOptions: &metav1.DeleteOptions{DryRun: dryRun}}).Do(context.Background()).Error()
}

// expectFailure checks that the latest turn failed, and that the Thread says why.
func expectFailure(t team, thread, cause string) {
	GinkgoHelper()
	status := t.Settled(thread)
	Expect(status.Turns[len(status.Turns)-1].State).To(Equal(v1alpha1.TurnFailed))
	Expect(harness.Condition(status.CommonStatus, v1alpha1.ConditionReady).Status).To(Equal(metav1.ConditionFalse))
	Eventually(func() string {
		turns := t.Status(thread).Turns
		return turns[len(turns)-1].Reason + " " + turns[len(turns)-1].Message
	}).Should(ContainSubstring(cause))
}

var _ = Describe("A thread on a real pod", func() {
	var t team
	BeforeEach(func() { t = newTeam() })

	It("keeps its turn, its pod and its follower through a Helm upgrade to another image", func() {
		t.puppet("")
		t.Thread("work", "puppet", "", "before\n"+gate+"\nafter the upgrade")
		busy := t.atGate("work")
		follower := t.follow("work")

		next := bobbin.release.Registry + "/bobbin:next"
		Expect(crane.Tag(bobbin.pushTo+"/bobbin:"+bobbin.release.Version, "next")).To(Succeed())
		bobbin.upgrade("--set", "image="+next, "--set", "imagePullPolicy=Always")

		By("waiting for the new manager to start a pod of its own")
		t.Thread("other", "puppet", "", "hello")
		t.Ready("other")
		Expect(t.podOf("other").Spec.InitContainers).To(HaveEach(HaveField("Image", next)))
		pod := t.podOf("work")
		Expect(pod.UID).To(Equal(busy.UID))
		Expect(pod.DeletionTimestamp).To(BeNil())
		Expect(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)).To(HaveEach(HaveField("RestartCount", BeZero())))
		Expect(harness.Turns(t.Status("work"))).To(Equal([]string{"t1 Running"}))

		t.open(busy)
		status := t.Ready("work")
		Expect(status.LastMessage).To(Equal("after the upgrade"))
		expectEachEventOnce(follower, status.LastSequence)

		By("replacing the outdated pod once its turn is done")
		Eventually(t.Pods).ShouldNot(ContainElement(HaveField("UID", busy.UID)))
	})

	It("resists a drain while it is busy, and then resumes in a new pod with its workspace", func() {
		t.puppet("")
		t.Thread("work", "puppet", "", "sh echo kept >note\n"+gate)
		pod := t.atGate("work")
		Eventually(evict).WithArguments(pod, metav1.DryRunAll).Should(Satisfy(apierrors.IsTooManyRequests))
		t.open(pod)
		t.Ready("work")
		Eventually(evict).WithArguments(pod).Should(Succeed())
		Eventually(t.Pods).ShouldNot(ContainElement(HaveField("UID", pod.UID)))

		Expect(t.prompt("work", "read", "sh cat note").LastMessage).To(Equal("kept"))
		Expect(t.prompt("work", "recall", "history").LastMessage).To(ContainSubstring("echo kept"))
	})

	It("fails its turn with the cause when the kubelet evicts the pod, and resumes", func() {
		t.puppet("pod: {volumes: [{name: small, mountPath: /small, emptyDir: {sizeLimit: 1Mi}}]}")
		t.Thread("work", "puppet", "", "sh echo kept >note; head -c 4000000 /dev/zero >/small/file\nhang")
		expectFailure(t, "work", `evicted (Usage of EmptyDir volume`)

		Expect(t.prompt("work", "next", "sh cat note").LastMessage).To(Equal("kept"))
		Expect(t.prompt("work", "recall", "history").LastMessage).To(ContainSubstring("/small/file"))
		t.Ready("work")
	})

	It("says OOMKilled when the bridge outgrows its limit in the first turn, and resumes the same session", func() {
		t.puppet("pod: {resources: {limits: {memory: 64Mi}}}")
		t.Thread("work", "puppet", "", "sh tail /dev/zero\nhang")
		expectFailure(t, "work", "OOMKilled")
		Expect(t.podOf("work").Status.InitContainerStatuses).To(ContainElement(And(HaveField("Name", "sidecar"), HaveField("RestartCount", BeZero()))))

		Expect(t.prompt("work", "recall", "history").LastMessage).To(ContainSubstring("tail /dev/zero"))
		t.Ready("work")
	})

	It("fails no turn of a backlog with follow-ups, through an edit of the Provider while pods start", func() {
		// The guest has no room for the ten pods that the default allows.
		t.Provider("puppet", "image: "+bobbin.shellImage+"\npool: {maxPods: 2}")
		var edit sync.Once
		threads := t.Drain(harness.Backlog{Provider: "puppet", Threads: 5, FollowUps: 1, Prompt: func(turn string) string {
			if strings.HasSuffix(turn, "-1") {
				edit.Do(func() { t.Patch(&v1alpha1.Provider{}, "puppet", "spec: {env: [{name: EDITED, value: once}]}") })
			}
			return "sleep 500"
		}})
		harness.ExpectAllCompleted(threads, 2)
	})

	It("does not hold up the deletion of its namespace in mid-turn", func() {
		t.puppet("")
		t.Thread("work", "puppet", "", gate)
		t.atGate("work")
		Expect(t.Claims()).To(HaveLen(1))
		bobbin.kubectl("delete", "namespace", t.Name, "--timeout", patience.String())
		Expect(t.Pods()).To(BeEmpty())
		Expect(t.Claims()).To(BeEmpty())
	})
})
