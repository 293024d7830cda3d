//go:build e2e

package chaos

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"math/rand/v2"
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
	"bobbin.dev/bobbin/test/harness"
	"bobbin.dev/bobbin/test/puppet/record"
)

// A saboteur's choices all come from its seed.
type saboteur struct {
	*harness.Replicated
	*rand.Rand
	ctx  context.Context
	load *workload
}

// A fault returns once what it broke has been let go. Its weight is how often it is picked.
type fault struct {
	name   string
	weight int
	strike func(*saboteur)
}

// endsBridge reports whether the fault may fail the turns that it meets.
func (f fault) endsBridge() bool {
	return strings.HasPrefix(f.name, "Delete a pod") || strings.HasPrefix(f.name, "Kill a bridge") || f.name == "Kill a sidecar"
}

var faults = []fault{
	{"Kill a manager", 2, func(s *saboteur) {
		manager := s.manager()
		manager.KillManager()
		// It may lose its lease, and be started again, before it is ready.
		_ = manager.StartManager(s.ctx)
	}},
	{"Pause a manager", 3, func(s *saboteur) { s.pause(s.manager().ManagerPID()) }},
	{"Kill a sidecar", 3, func(s *saboteur) { s.kill(s.container("sidecar")) }},
	{"Pause a sidecar", 3, func(s *saboteur) { s.pause(s.container("sidecar")) }},
	{"Kill a bridge", 3, func(s *saboteur) { s.kill(s.bridge()) }},
	{"Pause a bridge", 3, func(s *saboteur) { s.pause(s.bridge()) }},
	{"Kill a bridge container", 3, func(s *saboteur) { s.kill(s.container("bridge")) }},
	{"Delete a pod", 2, func(s *saboteur) { s.deletePod() }},
	{"Delete a pod by force", 2, func(s *saboteur) { s.deletePod(client.GracePeriodSeconds(0)) }},
	{"Cut every connection", 4, func(s *saboteur) { s.Pods.Cut(); s.API.Cut() }},
	{"Stop the store", 1, (*saboteur).stopStore},
	{"Stop the API server", 2, func(s *saboteur) { s.pause(s.APIServerPID()) }},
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

func (s *saboteur) claim() string { return s.load.threads[s.IntN(len(s.load.threads))].claim }

func (s *saboteur) container(name string) (pid int, err error) {
	pod := s.claim()
	Eventually(func() error {
		pid, err = s.ContainerPID(s.load.ns.Name, pod, name)
		return err
	}).Should(Succeed())
	return pid, nil
}

func (s *saboteur) bridge() (int, error) {
	requests, err := record.Read(filepath.Join(s.load.ns.Volume(s.claim()), "data"))
	return requests[len(requests)-1].PID, err
}

func (s *saboteur) linger() { time.Sleep(time.Duration(50+s.IntN(400)) * time.Millisecond) }

// kill and pause pass over a process that an earlier fault has ended meanwhile.
func (s *saboteur) kill(pid int, err error) { _ = syscall.Kill(must(pid, err), syscall.SIGKILL) }

func (s *saboteur) pause(pid int, err error) {
	_ = syscall.Kill(must(pid, err), syscall.SIGSTOP)
	s.linger()
	_ = syscall.Kill(pid, syscall.SIGCONT)
}

func (s *saboteur) deletePod(options ...client.DeleteOption) {
	pod := &corev1.Pod{}
	pod.Name = s.claim()
	Expect(client.IgnoreNotFound(s.load.ns.Client.Delete(s.ctx, pod, options...))).To(Succeed())
}

// stopStore crashes PostgreSQL. SQLite has no server, so its write lock is taken away.
func (s *saboteur) stopStore() {
	if s.Postgres != nil {
		s.Postgres.Crash()
		s.linger()
		Expect(s.Postgres.Start(s.ctx)).To(Succeed())
		return
	}
	db := must(sql.Open("sqlite", filepath.Join(s.DataDir, "bobbin.db")+"?_txlock=immediate&_pragma=busy_timeout(60000)"))
	defer db.Close()
	tx := must(db.Begin())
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
	s := &saboteur{Replicated: cluster, Rand: rand.New(rand.NewPCG(uint64(seed), uint64(replicas))), ctx: ctx}
	s.load = startWorkload(s.Namespace(), 3, 2)
	recoveries := map[string][]time.Duration{}
	for range count {
		f := s.pick(among)
		GinkgoWriter.Println(time.Now().Format(time.StampMilli), f.name)
		f.strike(s)
		// What was on its way when the fault struck must not count as recovery.
		began := time.Now()
		time.Sleep(50 * time.Millisecond)
		s.load.awaitStreaming(f.name)
		recoveries[f.name] = append(recoveries[f.name], time.Since(began))
		time.Sleep(time.Duration(s.IntN(300)) * time.Millisecond)
	}
	outcomes := s.load.finish()
	AddReportEntry("Result", fmt.Sprintf("seed %d, %d faults, %d turns: %v\n| Fault | Count | Median recovery | Longest |\n%s",
		seed, count, s.load.turns.Load(), outcomes, recoveryTable(recoveries)))
	return outcomes
}

var _ = DescribeTableSubtree("Under random faults", Label("chaos"), func(replicas int) {
	It("no prompt is delivered twice and no event is lost", func(ctx SpecContext) {
		Expect(sabotage(ctx, start(ctx, replicas), replicas, faults)).To(HaveKeyWithValue("Completed", BeNumerically(">", 0)))
	})

	It("that leave bridges running, no turn fails, and Threads come and go", Label("harmless"), func(ctx SpecContext) {
		cluster := start(ctx, replicas)
		finishChurn := startChurn(cluster.Namespace())
		Expect(sabotage(ctx, cluster, replicas, slices.DeleteFunc(slices.Clone(faults), fault.endsBridge))).To(And(HaveLen(1), HaveKey("Completed")))
		AddReportEntry("Threads that came and went", finishChurn())
	})
},
	Entry("on SQLite", 0),
	Entry("on PostgreSQL, with three replicas", 3),
)
