//go:build e2e

package chaos

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/hack/devcluster"
	. "bobbin.dev/bobbin/test/expect"
	"bobbin.dev/bobbin/test/harness"
	"bobbin.dev/bobbin/test/puppet/record"
)

// A saboteur's choices all come from its seed.
type saboteur struct {
	*harness.Replicated
	*rand.Rand
	ctx context.Context
	ns  *harness.Namespace
}

// A fault returns once what it broke has been let go. Its weight is how often it is picked.
type fault struct {
	name   string
	weight int
	// endsBridge says that it may fail the turns that it meets.
	endsBridge bool
	strike     func(*saboteur)
}

var faults = []fault{
	{"Kill a manager", 2, false, func(s *saboteur) {
		manager := s.manager()
		manager.KillManager()
		// It may lose its lease, and be started again, before it is ready.
		_ = manager.StartManager(s.ctx)
	}},
	{"Pause a manager", 3, false, func(s *saboteur) { s.pause(s.manager().ManagerPID()) }},
	{"Kill a sidecar", 3, true, func(s *saboteur) { s.kill(s.container("sidecar")) }},
	{"Pause a sidecar", 3, false, func(s *saboteur) { s.pause(s.container("sidecar")) }},
	{"Kill a bridge", 3, true, func(s *saboteur) { s.kill(s.bridge()) }},
	{"Pause a bridge", 3, false, func(s *saboteur) { s.pause(s.bridge()) }},
	{"Kill a bridge container", 3, true, func(s *saboteur) { s.kill(s.container("bridge")) }},
	{"Delete a pod", 2, true, func(s *saboteur) { s.deletePod() }},
	{"Delete a pod by force", 2, true, func(s *saboteur) { s.deletePod(client.GracePeriodSeconds(0)) }},
	{"Cut every connection", 4, false, func(s *saboteur) { s.Pods.Cut(); s.API.Cut() }},
	{"Stop the store", 1, false, (*saboteur).stopStore},
	{"Stop the API server", 2, false, func(s *saboteur) { s.pause(s.APIServerPID()) }},
}

func harmless() []fault {
	return slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return f.endsBridge })
}

func newSaboteur(ctx context.Context, cluster *harness.Replicated, replicas int) *saboteur {
	seed := uint64(setting("CHAOS_SEED", 1))
	return &saboteur{Replicated: cluster, Rand: rand.New(rand.NewPCG(seed, uint64(replicas))), ctx: ctx, ns: cluster.Namespace()}
}

func (s *saboteur) pick(among []fault) fault {
	var bag []fault
	for _, f := range among {
		bag = append(bag, slices.Repeat([]fault{f}, f.weight)...)
	}
	return bag[s.IntN(len(bag))]
}

func (s *saboteur) manager() *devcluster.Manager {
	manager := s.Managers[s.IntN(len(s.Managers))]
	Expect(manager.WaitForManager(s.ctx)).To(Succeed())
	return manager
}

// aim picks pods until find has a process in one of them.
func (s *saboteur) aim(find func(pod string) (int, error)) (pod string, pid int) {
	Eventually(func(g Gomega) {
		pods := &corev1.PodList{}
		g.Expect(s.ns.Client.List(s.ctx, pods)).To(Succeed())
		g.Expect(pods.Items).NotTo(BeEmpty())
		pod = pods.Items[s.IntN(len(pods.Items))].Name
		var err error
		pid, err = find(pod)
		g.Expect(err).NotTo(HaveOccurred())
	}).Should(Succeed())
	return pod, pid
}

func (s *saboteur) container(name string) (int, error) {
	_, pid := s.aim(func(pod string) (int, error) { return s.ContainerPID(s.ns.Name, pod, name) })
	return pid, nil
}

// bridge goes by the bridge's own record. The id in it may be of a process that has ended, and so another's now.
func (s *saboteur) bridge() (int, error) {
	_, pid := s.aim(func(pod string) (int, error) {
		volume, err := s.ClaimDir(s.ctx, s.ns.Name, pod)
		if err != nil {
			return 0, err
		}
		requests, err := record.Read(filepath.Join(volume, "data"))
		if err != nil || len(requests) == 0 {
			return 0, fmt.Errorf("the bridge of %s has no record: %w", pod, err)
		}
		pid := requests[len(requests)-1].PID
		environment, err := os.ReadFile(fmt.Sprint("/proc/", pid, "/environ"))
		if !strings.Contains(string(environment), filepath.Base(volume)) {
			return 0, fmt.Errorf("the bridge of %s has ended: %w", pod, err)
		}
		return pid, nil
	})
	return pid, nil
}

func (s *saboteur) linger() { time.Sleep(time.Duration(50+s.IntN(400)) * time.Millisecond) }

// kill and pause pass over a process that an earlier fault has ended meanwhile.
func (s *saboteur) kill(pid int, err error) { _ = syscall.Kill(Must(pid, err), syscall.SIGKILL) }

func (s *saboteur) pause(pid int, err error) {
	_ = syscall.Kill(Must(pid, err), syscall.SIGSTOP)
	s.linger()
	_ = syscall.Kill(pid, syscall.SIGCONT)
}

func (s *saboteur) deletePod(options ...client.DeleteOption) {
	pod := &corev1.Pod{}
	pod.Name, _ = s.aim(func(string) (int, error) { return 0, nil })
	Expect(client.IgnoreNotFound(s.ns.Client.Delete(s.ctx, pod, options...))).To(Succeed())
}

// stopStore crashes PostgreSQL. SQLite has no server, so its write lock is taken away.
func (s *saboteur) stopStore() {
	if s.Postgres != nil {
		s.Postgres.Crash()
		s.linger()
		Expect(s.Postgres.Start(s.ctx)).To(Succeed())
		return
	}
	db := Must(sql.Open("sqlite", filepath.Join(s.DataDir, "bobbin.db")+"?_txlock=immediate&_pragma=busy_timeout(60000)"))
	defer db.Close()
	tx := Must(db.Begin())
	s.linger()
	Expect(tx.Rollback()).To(Succeed())
}

func recoveryTable(recoveries map[string][]time.Duration) string {
	var table strings.Builder
	for _, name := range slices.Sorted(maps.Keys(recoveries)) {
		times := slices.Sorted(slices.Values(recoveries[name]))
		fmt.Fprintf(&table, "| %s | %d | %.2f s | %.2f s |\n", name, len(times), times[len(times)/2].Seconds(), times[len(times)-1].Seconds())
	}
	return table.String()
}

// sabotage strikes a workload with random faults, checks it, and counts its turns by outcome.
// CHAOS_SEED and CHAOS_FAULTS choose the run. The defaults are a short one.
func sabotage(ctx context.Context, cluster *harness.Replicated, replicas int, among []fault) map[string]int {
	seed, count := setting("CHAOS_SEED", 1), setting("CHAOS_FAULTS", 20)
	s := newSaboteur(ctx, cluster, replicas)
	load := startWorkload(s.ns, 3, 2)
	recoveries := map[string][]time.Duration{}
	for range count {
		f := s.pick(among)
		GinkgoWriter.Println(time.Now().Format(time.StampMilli), f.name)
		f.strike(s)
		// What was on its way when the fault struck must not count as recovery.
		began := time.Now()
		time.Sleep(50 * time.Millisecond)
		load.awaitStreaming(f.name)
		recoveries[f.name] = append(recoveries[f.name], time.Since(began))
		time.Sleep(time.Duration(s.IntN(300)) * time.Millisecond)
	}
	outcomes := load.finish()
	AddReportEntry("Result", fmt.Sprintf("seed %d, %d faults, %d turns: %v\n| Fault | Count | Median recovery | Longest |\n%s",
		seed, count, load.turns.Load(), outcomes, recoveryTable(recoveries)))
	return outcomes
}

var _ = DescribeTableSubtree("Under random faults", Label("chaos"), func(replicas int) {
	It("no prompt is delivered twice and no event is lost", func(ctx SpecContext) {
		Expect(sabotage(ctx, start(ctx, replicas), replicas, faults)).To(HaveKeyWithValue("Completed", BeNumerically(">", 0)))
	})

	It("that leave bridges running, no turn fails, and Threads come and go", Label("harmless"), func(ctx SpecContext) {
		cluster := start(ctx, replicas)
		finishChurn := startChurn(cluster.Namespace())
		Expect(sabotage(ctx, cluster, replicas, harmless())).To(And(HaveLen(1), HaveKey("Completed")))
		AddReportEntry("Threads that came and went", finishChurn())
	})
},
	Entry("on SQLite", 0),
	Entry("on PostgreSQL, with three replicas", 3),
)
