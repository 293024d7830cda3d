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
