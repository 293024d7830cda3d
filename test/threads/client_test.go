package threads

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/client"
	. "bobbin.dev/bobbin/test/expect"
)

var _ = It("The client adds a named entry once, though two writers have read the Thread before it", func(ctx SpecContext) {
	ns.Provider("puppet", "")
	writer := client.New(cluster.Client, "a-controller", nil)
	thread := &v1alpha1.Thread{ObjectMeta: metav1.ObjectMeta{Namespace: ns.Name, Name: "job"}}
	Expect(writer.Start(ctx, thread, &client.Entry{Turn: v1alpha1.Turn{Prompt: "first"}})).To(Succeed())

	entry := client.Entry{Turn: v1alpha1.Turn{Name: "event-1", Prompt: "second"}, Files: []client.File{{Name: "a.txt", Content: []byte("a")}}}
	for range 2 {
		Expect(writer.Append(ctx, thread.DeepCopy(), entry)).To(Equal("event-1"))
	}
	entry.Prompt = "another"
	Expect(writer.Append(ctx, thread.DeepCopy(), entry)).Error().To(MatchError(ContainSubstring("with another prompt")))
	unnamed := Must(writer.Append(ctx, thread, client.Entry{Turn: v1alpha1.Turn{Prompt: "third"}}))

	Expect(ns.Ready("job").Turns).To(HaveExactElements(HaveField("Name", client.FirstTurn), HaveField("Name", "event-1"), HaveField("Name", unnamed)))
	Expect(thread.ManagedFields).To(ContainElement(HaveField("Manager", "a-controller")))
	inputs := &corev1.ConfigMapList{}
	Expect(cluster.Client.List(ctx, inputs, kube.InNamespace(ns.Name), kube.HasLabels{v1alpha1.LabelInput})).To(Succeed())
	Expect(inputs.Items).To(ConsistOf(HaveField("OwnerReferences", HaveLen(1))))
})
