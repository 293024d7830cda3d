package threads

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
)

var _ = It("deletes a Thread after its TTL though the CLI has archived it", func(ctx SpecContext) {
	ns.Provider("puppet", "")
	ns.Thread("job", "puppet", "", "hi")
	ns.Ready("job")
	ns.Kubectl(`{apiVersion: bobbin.dev/v1alpha1, kind: Thread, metadata: {name: job}, spec: {archived: true}}`,
		"apply", "--server-side", "--field-manager", v1alpha1.FieldManagerCLI, "-f", "-")
	ns.Patch(&v1alpha1.Thread{}, "job", "spec: {ttl: 1ms}")
	Eventually(func() error { return ns.Client.Get(ctx, client.ObjectKey{Name: "job"}, &v1alpha1.Thread{}) }).Should(Satisfy(apierrors.IsNotFound))
})

var _ = It("gives a Provider's defaults only to the Threads that are made afterwards", func() {
	ns.Provider("puppet", "")
	ns.Thread("old", "puppet", "", "hi")
	ns.Ready("old")
	ns.Patch(&v1alpha1.Provider{}, "puppet", "spec: {threadDefaults: {expireAfter: 1ms, ttl: 100h}}")
	ns.ProviderCondition("puppet", v1alpha1.ConditionReady, "Serving")
	ns.Thread("new", "puppet", "", "sh echo kept > file")
	Expect(ns.Ready("new").Defaults).To(Equal(v1alpha1.ThreadDefaults{ExpireAfter: "1ms", TTL: "100h"}))
	Eventually(ns.Status).WithArguments("new").Should(HaveField("Claim", ""))

	ns.FollowUp("old", v1alpha1.Turn{Name: "more", Prompt: "hi"})
	Expect(ns.Ready("old").Defaults).To(BeZero())
	ns.FollowUp("new", v1alpha1.Turn{Name: "more", Prompt: "sh cat file"})
	Expect(ns.Ready("new")).To(And(HaveField("LastMessage", "kept"), HaveField("ContextLost", "")))
})
