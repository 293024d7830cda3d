//go:build e2e

package chaos

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/test/harness"
)

// startChurn keeps creating, running and deleting Threads, on a shared pod and on pods of their own, so that
// faults also meet placement and clean-up. finish checks that nothing is left of them, and gives their number.
func startChurn(ns *harness.Namespace) (finish func() int64) {
	ns.Provider("puppet", "pool: {threadsPerPod: 2, minPods: 1, maxPods: 1}")
	ns.ProviderOf("own", "puppet", "pool: {minPods: 0}")
	running, stop := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	var count atomic.Int64
	DeferCleanup(func() { stop(); workers.Wait() })
	for _, provider := range []string{"puppet", "puppet", "own"} {
		workers.Go(func() {
			defer GinkgoRecover()
			for running.Err() == nil {
				name := fmt.Sprint("brief", count.Add(1))
				ns.Thread(name, provider, "", name)
				Expect(ns.Ready(name).LastMessage).To(Equal(name))
				Expect(ns.Prompts(name)).To(HaveExactElements(name))
				ns.Delete(&v1alpha1.Thread{}, name)
			}
		})
	}
	return func() int64 {
		GinkgoHelper()
		stop()
		workers.Wait()
		Eventually(func() ([]v1alpha1.Thread, error) {
			threads := &v1alpha1.ThreadList{}
			err := ns.Client.List(context.Background(), threads, client.InNamespace(ns.Name))
			return threads.Items, err
		}).Should(BeEmpty())
		ns.Patch(&v1alpha1.Provider{}, "own", "spec: {timeouts: {idlePod: 1s}}")
		Eventually(ns.Claims).Should(HaveLen(1))
		return count.Load()
	}
}
