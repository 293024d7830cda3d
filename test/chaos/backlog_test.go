//go:build e2e

package chaos

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	. "bobbin.dev/bobbin/test/expect"
	"bobbin.dev/bobbin/test/harness"
	"bobbin.dev/bobbin/test/puppet/record"
)

// drainBacklog runs CHAOS_TURNS turns on a default Provider that is edited meanwhile, with a fault about once a
// second if there are any to pick from. It checks every thread, and counts the turns by outcome.
func drainBacklog(ctx context.Context, replicas int, among []fault) map[string]int {
	s := newSaboteur(ctx, start(ctx, replicas), replicas)
	const followUps = 3
	backlog := harness.Backlog{Provider: "puppet", Threads: setting("CHAOS_TURNS", 32) / (1 + followUps), FollowUps: followUps, Prompt: Prompt}
	s.ns.Provider("puppet", "")
	stopEditing := s.ns.KeepEditing("puppet", time.Duration(2+backlog.Threads/50)*time.Second)
	stopStriking := s.keepStriking(among)
	threads := s.ns.Drain(backlog)
	struck, edits := stopStriking(), stopEditing()

	outcomes := map[string]int{}
	for _, thread := range threads {
		verdict := Check(Evidence{
			Asked: backlog.Turns(thread.Name), Bridge: Must(record.Read(filepath.Join(s.ns.Volume(thread.Status.Claim), "data"))),
			Stored: s.ns.TimelineOf(thread.Status.ThreadID), Shown: []v1alpha1.ThreadStatus{thread.Status}, Unfollowed: true,
		})
		Expect(verdict.Faults).To(BeEmpty(), thread.Name)
		for outcome, count := range verdict.Outcomes {
			outcomes[outcome] += count
		}
	}
	AddReportEntry("Result", fmt.Sprintf("%d Threads, %d edits of the Provider, %d faults: %v", len(threads), edits, struck, outcomes))
	return outcomes
}

func (s *saboteur) keepStriking(among []fault) (stop func() (struck int)) {
	running, cancel := context.WithCancel(s.ctx)
	var striker sync.WaitGroup
	struck := 0
	striker.Go(func() {
		defer GinkgoRecover()
		for len(among) > 0 && running.Err() == nil {
			f := s.pick(among)
			GinkgoWriter.Println(time.Now().Format(time.StampMilli), f.name)
			f.strike(s)
			struck++
			time.Sleep(time.Duration(s.IntN(2000)) * time.Millisecond)
		}
	})
	stop = func() int {
		cancel()
		striker.Wait()
		return struck
	}
	DeferCleanup(func() { stop() })
	return stop
}

var _ = DescribeTableSubtree("On the default pool, under a backlog with follow-ups and edits of the Provider,", Label("chaos", "backlog"), func(replicas int) {
	It("no turn fails", Label("harmless", "faultless"), func(ctx SpecContext) {
		Expect(drainBacklog(ctx, replicas, nil)).To(And(HaveLen(1), HaveKey("Completed")))
	})

	It("no turn fails under faults that leave bridges running", Label("harmless"), func(ctx SpecContext) {
		Expect(drainBacklog(ctx, replicas, harmless())).To(And(HaveLen(1), HaveKey("Completed")))
	})

	It("no prompt is delivered twice and no event is lost, under any faults", func(ctx SpecContext) {
		Expect(drainBacklog(ctx, replicas, faults)).To(HaveKeyWithValue("Completed", BeNumerically(">", 0)))
	})
},
	Entry("on SQLite", 0),
	Entry("on PostgreSQL, with three replicas", 3),
)
