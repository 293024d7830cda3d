package pool

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestPool(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Pool")
}

var now = time.Unix(1e9, 0)

func ago(minutes int) time.Time { return now.Add(-time.Duration(minutes) * time.Minute) }

type claimed struct {
	Member
	pod PodState
}

func claim(name string, pod PodState, changes ...func(*Member)) claimed {
	c := claimed{Member{Known: true, Needed: true, Since: now}, pod}
	c.Name, c.Ready = name, pod == Current
	for _, change := range changes {
		change(&c.Member)
	}
	return c
}

func busy(n int) func(*Member) { return func(m *Member) { m.Busy = n } }
func waiting(minutes int) func(*Member) {
	return func(m *Member) { m.Busy, m.WaitingSince = 1, ago(minutes) }
}
func longIdle(m *Member) { m.Since = ago(6) }
func starting(m *Member) { m.Ready = false }
func unneeded(m *Member) { m.Needed = false }
func pinned(m *Member)   { m.Pinned = true }
func taken(m *Member)    { m.Exclusive, m.Used = true, true }

var _ = DescribeTable("A plan", func(slots, minPods, maxPods int, waiters []time.Time, want Plan, claims ...claimed) {
	snapshot, pods := Snapshot{Waiting: waiters}, map[string]PodState{}
	for _, c := range claims {
		snapshot.Members, pods[c.Name] = append(snapshot.Members, c.Member), c.pod
	}
	plan := MakePlan(snapshot, pods, Limits{Slots: slots, MinPods: minPods, MaxPods: maxPods, IdleFor: 5 * time.Minute}, now)
	plan.Again = time.Time{}
	Expect(plan).To(Equal(want))
},
	Entry("keeps minPods warm, on old claims first", 2, 2, 5, nil, Plan{Start: []string{"a"}, Create: 1}, claim("a", NoPod)),
	Entry("grows with the waiters, up to maxPods", 2, 0, 3, []time.Time{now, now, now, now, now, now}, Plan{Create: 2, Full: true, Accepting: []string{"a"}}, claim("a", Current, busy(1))),
	Entry("starts no pod while one has room", 2, 0, 3, []time.Time{now}, Plan{Accepting: []string{"a"}}, claim("a", Current, busy(1))),
	Entry("gives the last place to the oldest waiter", 2, 0, 1, []time.Time{ago(1)}, Plan{Start: []string{"b"}, Full: true}, claim("a", NoPod, waiting(2)), claim("b", NoPod, waiting(3))),
	Entry("displaces an idle pod, a resumable one first", 1, 0, 2, []time.Time{now}, Plan{Drain: []string{"b"}, Accepting: []string{"a"}}, claim("a", Current, taken, pinned), claim("b", Current, taken)),
	Entry("displaces no second pod while one is leaving", 1, 0, 2, []time.Time{now}, Plan{Accepting: []string{"a"}}, claim("a", Current, taken), claim("b", Leaving, taken)),
	Entry("lets a busy pod run dry for an older waiter", 2, 0, 1, []time.Time{now}, Plan{Full: true}, claim("a", Current, busy(1)), claim("b", NoPod, waiting(3))),
	Entry("shrinks to minPods", 2, 1, 5, nil, Plan{Drain: []string{"b"}, Accepting: []string{"a"}}, claim("a", Current, longIdle), claim("b", Current, longIdle)),
	Entry("keeps a pod that threads wait for, however slowly it starts", 2, 0, 5, []time.Time{ago(6)}, Plan{Accepting: []string{"a"}}, claim("a", Current, longIdle, starting)),
	Entry("keeps a pod whose session cannot be resumed", 2, 0, 5, nil, Plan{Accepting: []string{"a"}}, claim("a", Current, longIdle, pinned)),
	Entry("drains an outdated pod", 2, 0, 5, nil, Plan{Drain: []string{"a"}}, claim("a", Outdated, busy(1))),
	Entry("frees only volumes that no thread needs", 1, 0, 5, nil, Plan{Remove: []string{"b"}}, claim("a", NoPod, taken), claim("b", NoPod, taken, unneeded)),
)
