package simulation

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/fleet/pool"
	. "bobbin.dev/bobbin/test/expect"
)

func TestSimulation(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Simulation")
}

// defaults are those of a Provider, but for a maxPods that a short backlog fills.
var defaults = pool.Limits{Slots: 1, MinPods: 1, MaxPods: 4, IdleFor: 5 * time.Minute, DrainFor: 30 * time.Minute}

func limited(change func(*pool.Limits)) pool.Limits {
	limits := defaults
	change(&limits)
	return limits
}

// slowestRound is the longest that one place in the pool takes to serve a turn of another thread.
const slowestRound = slowestStop + slowestStart + slowestTurn + 4*longestStall

// eachSeed runs a story in some worlds. SIMULATION_SEEDS says in how many.
func eachSeed(ctx SpecContext, limits pool.Limits, story func(*world)) {
	for seed := range Must(strconv.ParseUint(cmp.Or(os.Getenv("SIMULATION_SEEDS"), "8"), 10, 64)) {
		By(fmt.Sprint("seed ", seed))
		w := newWorld(ctx, seed, limits)
		story(w)
		w.expectSoundTurns()
		w.expectNoNeedlessDrain()
	}
}

// backlog creates Threads faster than the pool can serve them, each with some follow-ups.
func (w *world) backlog(threads int, kinds ...[]string) {
	for range threads {
		w.after(w.upTo(time.Minute), func() { w.create(w.IntN(3), kinds[w.IntN(len(kinds))]...) })
	}
	w.pass(time.Minute)
}

func (w *world) expectToFinish() {
	GinkgoHelper()
	Expect(w.runUntil(2*time.Hour, w.done)).To(BeTrue(), "the work did not finish: %+v", w.pools.Snapshot(provider))
	// What the last turns did is still on its way to the store.
	w.pass(time.Minute)
}

func (w *world) turns(o *object) []*conversation.Turn {
	return Must(conversation.ParseTurns(Must(w.store.Turns(w.ctx, o.id))))
}

var endings = map[string][]string{
	works:  {"Completed", "Failed BudgetExceeded"},
	fails:  {"Failed AgentFailed"},
	spends: {"Failed BudgetExceeded"},
	hangs:  {"Failed AgentSilent"},
}

// expectSoundTurns checks that each turn ended as its script says, unless its Thread's deletion stopped it.
func (w *world) expectSoundTurns() {
	GinkgoHelper()
	for _, o := range w.objects {
		for _, turn := range w.turns(o) {
			deliveries := len(w.prompts[turn.Name])
			ending := strings.TrimSpace(string(turn.State) + " " + turn.Reason)
			Expect(deliveries).To(BeNumerically("<=", 1), "%s ran twice", turn.Name)
			switch {
			case o.held[turn.Name]:
				Expect(deliveries).To(BeZero(), "%s was held, and ran with no Continue", turn.Name)
			case turn.Reason == conversation.ReasonDeleted, turn.State == conversation.Held, !o.exists && turn.State == conversation.Queued:
			default:
				Expect(endings[kindOf(turn.Name)]).To(ContainElement(ending), "%s: %s", turn.Name, turn.Message)
			}
		}
	}
}

// expectNoNeedlessDrain checks that a current pod is given its chance: none goes while it starts, and no spare
// goes while a new thread waits.
func (w *world) expectNoNeedlessDrain() {
	GinkgoHelper()
	for _, p := range w.started {
		if drain := p.drain; drain.UID != "" && !drain.wasOutdated && drain.wasNeeded && !p.bridge.used {
			Expect(drain.wasReady).To(BeTrue(), "%s was drained while it started, because %s", p.uid, drain.Why)
			if drain.wasSpare {
				Expect(drain.newThreadsWaiting).To(BeZero(), "%s was drained unused, because %s", p.uid, drain.Why)
			}
		}
	}
}

// expectNoStarving allows each turn the time that one round of every other Thread takes.
func (w *world) expectNoStarving(threads int) {
	GinkgoHelper()
	limit := time.Duration(threads/w.limits.MaxPods+2) * slowestRound
	for _, o := range w.objects {
		for _, turn := range w.turns(o) {
			Expect(time.Duration(turn.WaitedMs)*time.Millisecond).To(BeNumerically("<=", limit), turn.Name)
		}
	}
}

var _ = DescribeTableSubtree("A pool", func(limits pool.Limits) {
	It("serves a backlog with follow-ups, in order", func(ctx SpecContext) {
		eachSeed(ctx, limits, func(w *world) {
			w.backlog(16, []string{works})
			w.expectToFinish()
			w.expectNoStarving(16)
			if limits.Slots == 1 && limits.MinPods == 0 {
				Expect(w.started).To(HaveEach(WithTransform(func(p *pod) bool { return p.bridge.used }, BeTrue())), "a pod was started only to be discarded")
			}
		})
	})

	It("fails no turn through edits of the Provider, deletions, restores and restarts", func(ctx SpecContext) {
		eachSeed(ctx, limits, func(w *world) {
			for range 12 {
				w.after(w.upTo(4*time.Minute), func() {
					w.revision++
					w.wakeProvider(provider)
				})
			}
			for range 4 {
				w.after(w.upTo(5*time.Minute), w.restartManager)
			}
			w.backlog(14, []string{works}, []string{works, works}, []string{fails, works}, []string{spends, works}, []string{hangs, works})
			for _, name := range sortedKeys(w.objects) {
				o := w.objects[name]
				finalized := w.IntN(2) == 0
				comesBack := w.IntN(4) > 0
				w.after(w.upTo(3*time.Minute), func() {
					o.remove(finalized)
					if comesBack {
						w.after(w.upTo(3*time.Minute), o.apply)
					}
				})
			}
			w.pass(6 * time.Minute)
			w.expectToFinish()
		})
	})
},
	Entry("with the defaults", defaults),
	Entry("with no spare", limited(func(l *pool.Limits) { l.MinPods = 0 })),
	Entry("of one pod", limited(func(l *pool.Limits) { l.MaxPods = 1 })),
	Entry("of shared pods", limited(func(l *pool.Limits) { l.Slots = 3 })),
)

var _ = It("has a spare ready for each new thread, also once every pod has been used", func(ctx SpecContext) {
	eachSeed(ctx, defaults, func(w *world) {
		for range 3 * defaults.MaxPods {
			w.pass(slowestRound)
			o := w.create(0, works)
			Expect(w.runUntil(time.Hour, w.done)).To(BeTrue())
			Expect(time.Duration(w.turns(o)[0].WaitedMs) * time.Millisecond).To(BeNumerically("<", 10*slowestMessage))
		}
		Expect(len(w.started)).To(BeNumerically("<=", 3*defaults.MaxPods+defaults.MinPods))
	})
})
