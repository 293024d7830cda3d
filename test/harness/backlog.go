package harness

import (
	"fmt"
	"sync"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	"bobbin.dev/bobbin/api/v1alpha1"
)

// Backlog is more Threads than a pool has pods, each of which gets its follow-ups one by one, as it settles.
type Backlog struct {
	Provider           string
	Threads, FollowUps int
	// Spec, if it is set, gives YAML for a Thread's other fields.
	Spec func(thread string) string
	// Prompt gives the prompt of a turn, whose name is unique in the backlog.
	Prompt func(turn string) string
}

// Turns names those of a Thread.
func (b Backlog) Turns(thread string) (names []string) {
	for i := range 1 + b.FollowUps {
		names = append(names, fmt.Sprint(thread, "-", i))
	}
	return names
}

// Drain runs a backlog to its end, and gives its Threads. It fails only if no turn ends for a whole Eventually.
func (n *Namespace) Drain(b Backlog) []v1alpha1.Thread {
	ginkgo.GinkgoHelper()
	for i := range b.Threads {
		name := fmt.Sprint("job", i)
		first := b.Turns(name)[0]
		spec := fmt.Sprintf("turns: [{name: %s, prompt: %q}]\n", first, b.Prompt(first))
		if b.Spec != nil {
			spec += b.Spec(name)
		}
		n.Thread(name, b.Provider, spec)
	}
	threads := &v1alpha1.ThreadList{}
	for ended := 0; ended < b.Threads*(1+b.FollowUps); {
		before := ended
		gomega.Eventually(func(g gomega.Gomega) int {
			threads = &v1alpha1.ThreadList{}
			g.Expect(n.Client.List(n.ctx, threads)).To(gomega.Succeed())
			ended = n.sendFollowUps(g, b, threads.Items)
			return ended
		}).WithPolling(200*time.Millisecond).Should(gomega.BeNumerically(">", before), "the backlog has stopped")
		// Listing hundreds of Threads without a pause would take the cores that they need.
		time.Sleep(time.Duration(b.Threads) * time.Millisecond)
	}
	return threads.Items
}

// sendFollowUps gives each settled Thread its next turn, and counts the turns that have ended.
func (n *Namespace) sendFollowUps(g gomega.Gomega, b Backlog, threads []v1alpha1.Thread) (ended int) {
	for _, thread := range threads {
		sent := len(thread.Spec.FollowUps)
		ended += sent
		if thread.Status.ObservedGeneration != thread.Generation || !meta.IsStatusConditionTrue(thread.Status.Conditions, v1alpha1.ConditionSettled) {
			continue
		}
		ended++
		if sent < b.FollowUps {
			next := b.Turns(thread.Name)[sent+1]
			g.Expect(n.TryFollowUp(thread.Name, v1alpha1.Turn{Name: next, Prompt: b.Prompt(next)})).To(gomega.Succeed())
		}
	}
	return ended
}

// ExpectAllCompleted checks that each of the Threads is Ready, with so many turns, all of them completed.
func ExpectAllCompleted(threads []v1alpha1.Thread, turns int) {
	ginkgo.GinkgoHelper()
	gomega.Expect(threads).NotTo(gomega.BeEmpty())
	for _, thread := range threads {
		gomega.Expect(thread.Status.Turns).To(gomega.And(gomega.HaveLen(turns), gomega.HaveEach(gomega.HaveField("State", v1alpha1.TurnCompleted))), thread.Name)
		gomega.Expect(meta.IsStatusConditionTrue(thread.Status.Conditions, v1alpha1.ConditionReady)).To(gomega.BeTrue(), thread.Name)
	}
}

// KeepEditing changes a Provider's env now and then, which replaces its pods, until stop is called.
func (n *Namespace) KeepEditing(provider string, every time.Duration) (stop func() (edits int)) {
	stopped, counted := make(chan struct{}), make(chan int, 1)
	go func() {
		for edits := 0; ; {
			select {
			case <-stopped:
				counted <- edits
				return
			case <-time.After(every):
			}
			// An edit that meets a fault is one fewer.
			if n.TryPatch(&v1alpha1.Provider{}, provider, fmt.Sprintf(`spec: {env: [{name: EDIT, value: "%d"}]}`, edits)) == nil {
				edits++
			}
		}
	}()
	stop = sync.OnceValue(func() int {
		close(stopped)
		return <-counted
	})
	ginkgo.DeferCleanup(func() { stop() })
	return stop
}
