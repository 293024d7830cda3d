//go:build e2e

package chaos

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	. "bobbin.dev/bobbin/test/expect"
	"bobbin.dev/bobbin/test/harness"
	"bobbin.dev/bobbin/test/puppet/record"
	"bobbin.dev/bobbin/timeline/api"
	timeline "bobbin.dev/bobbin/timeline/client"
)

// patience covers a change of leader on top of any fault, on a busy machine.
const patience = 2 * time.Minute

func setting(name string, fallback int) int {
	if text := os.Getenv(name); text != "" {
		return Must(strconv.Atoi(text))
	}
	return fallback
}

func start(ctx context.Context, replicas int) *harness.Replicated {
	SetDefaultEventuallyTimeout(patience)
	SetDefaultEventuallyPollingInterval(10 * time.Millisecond)
	cluster := Must(harness.NewReplicated(ctx, replicas))
	DeferCleanup(cluster.Stop)
	return cluster
}

// A workload keeps threads busy with numbered turns, and gathers the evidence about each.
type workload struct {
	ns      *harness.Namespace
	threads []*runner
	turns   atomic.Int64
	// asking ends first, and watching once the last turns have ended.
	stopAsking, stopWatching func()
	askers, watchers         sync.WaitGroup
}

type runner struct {
	name, claim string
	settled     chan string
	// streamed counts the pieces of text that the follower has got.
	streamed atomic.Int64

	mu       sync.Mutex
	evidence Evidence
}

func (r *runner) note(change func(*Evidence)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.evidence)
}

func startWorkload(ns *harness.Namespace, pods, threadsPerPod int) *workload {
	w := &workload{ns: ns}
	ns.Provider("puppet", fmt.Sprintf("pool: {threadsPerPod: %d, minPods: %d, maxPods: %[2]d}", threadsPerPod, pods))
	for i := range pods * threadsPerPod {
		r := &runner{name: fmt.Sprint("t", i), settled: make(chan string, 64)}
		w.threads = append(w.threads, r)
		ns.Thread(r.name, "puppet", "", "steer")
	}
	for _, r := range w.threads {
		ns.Reason(r.name, "AgentWorking")
		r.claim = ns.Status(r.name).Claim
	}
	asking, stopAsking := context.WithCancel(context.Background())
	watching, stopWatching := context.WithCancel(context.Background())
	w.stopAsking, w.stopWatching = stopAsking, stopWatching
	DeferCleanup(func() { stopAsking(); stopWatching() })
	reader := Must(timeline.New(watching, ns.Config, timeline.Options{}))
	for _, r := range w.threads {
		ns.FollowUp(r.name, v1alpha1.Turn{Name: "begin", Action: v1alpha1.ActionSteer, Prompt: "begin"})
		ns.Ready(r.name)
		w.watchers.Go(func() { w.follow(watching, reader, r) })
		w.askers.Go(func() { w.ask(asking, watching, r) })
	}
	w.watchers.Go(func() { w.watchStatus(watching) })
	return w
}

// ask replaces a thread's turn with the next as soon as it has ended. The same patch is sent until the API
// server takes it, so a turn is often applied more than once.
func (w *workload) ask(asking, watching context.Context, r *runner) {
	for n := 1; asking.Err() == nil; n++ {
		name := fmt.Sprint(r.name, "-", n)
		for w.ns.TryPatch(&v1alpha1.Thread{}, r.name, fmt.Sprintf("spec: {turns: [{name: %s, prompt: %q}]}", name, Prompt(name))) != nil && watching.Err() == nil {
			time.Sleep(100 * time.Millisecond)
		}
		r.note(func(e *Evidence) { e.Asked = append(e.Asked, name) })
		for ended := ""; ended != name; {
			select {
			case ended = <-r.settled:
			case <-watching.Done():
				return
			}
		}
		w.turns.Add(1)
	}
}

func (w *workload) follow(ctx context.Context, reader *timeline.Client, r *runner) {
	defer GinkgoRecover()
	err := reader.Events(ctx, w.ns.Name, r.name, api.Query{Follow: true}, timeline.Handler{Event: func(e event.Event) error {
		r.note(func(evidence *Evidence) { evidence.Followed = append(evidence.Followed, e) })
		switch e.Type {
		case event.TypeAgentMessageDelta:
			r.streamed.Add(1)
		case event.TypeTurnSettled:
			r.settled <- Must(event.Decode[event.TurnSettled](e)).Name
		}
		return nil
	}})
	Expect(ctx.Err()).To(HaveOccurred(), "the follower of %s gave up: %v", r.name, err)
}

func (w *workload) watchStatus(ctx context.Context) {
	saw := func(object any) {
		thread := object.(*v1alpha1.Thread)
		if i := slices.IndexFunc(w.threads, func(r *runner) bool { return r.name == thread.Name }); i >= 0 {
			w.threads[i].note(func(e *Evidence) { e.Shown = append(e.Shown, thread.Status) })
		}
	}
	threads := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list := &v1alpha1.ThreadList{}
			return list, w.ns.Cluster.Client.List(ctx, list, &client.ListOptions{Namespace: w.ns.Name, Raw: &options})
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return w.ns.Cluster.Client.Watch(ctx, &v1alpha1.ThreadList{}, &client.ListOptions{Namespace: w.ns.Name, Raw: &options})
		},
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{ListerWatcher: threads, ObjectType: &v1alpha1.Thread{},
		Handler: cache.ResourceEventHandlerFuncs{AddFunc: saw, UpdateFunc: func(_, now any) { saw(now) }},
	})
	informer.RunWithContext(ctx)
}

// awaitStreaming waits until every thread's follower has got new text, and gives how long that took.
func (w *workload) awaitStreaming(after string) time.Duration {
	GinkgoHelper()
	began, before := time.Now(), make([]int64, len(w.threads))
	for i, r := range w.threads {
		before[i] = r.streamed.Load()
	}
	for i, r := range w.threads {
		Eventually(r.streamed.Load).Should(BeNumerically(">", before[i]), "%s does not stream after: %s", r.name, after)
	}
	return time.Since(began)
}

// finish lets the last turns end, checks every thread, and counts the turns by outcome.
func (w *workload) finish() map[string]int {
	GinkgoHelper()
	w.stopAsking()
	asked := make(chan bool)
	go func() { w.askers.Wait(); close(asked) }()
	Eventually(asked).Should(BeClosed())
	outcomes := map[string]int{}
	for _, r := range w.threads {
		w.ns.Settled(r.name)
		bridge := Must(record.Read(filepath.Join(w.ns.Volume(r.claim), "data")))
		var verdict Verdict
		Eventually(func() []string {
			stored := w.ns.Timeline(r.name)
			r.note(func(e *Evidence) {
				e.Bridge, e.Stored = bridge, stored
				verdict = Check(*e)
			})
			return verdict.Faults
		}, 20*time.Second, time.Second).Should(BeEmpty(), r.name)
		for outcome, count := range verdict.Outcomes {
			outcomes[outcome] += count
		}
	}
	w.stopWatching()
	w.watchers.Wait()
	return outcomes
}
