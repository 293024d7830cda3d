package fleet_test

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/fleet"
	"bobbin.dev/bobbin/fleet/peers"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

// These are plain tests, since Ginkgo cannot run inside a synctest bubble.

const thread = store.ThreadID(7)

// lead opens the claim on the first replica, which then drives it.
func lead(replicas []*replica) (leader, other *replica) {
	replicas[0].Open(claim, true)
	replicas[0].took()
	return replicas[0], replicas[len(replicas)-1]
}

func TestAClaimFollowsItsPod(t *testing.T) {
	g := NewWithT(t)
	script(t, 2, func(_ *shared, replicas []*replica) {
		leader, other := lead(replicas)
		shown := &observer{}
		leader.host().Inform(fleet.PodFacts{DrainUID: "pod"})
		leader.host().Sync(thread, &fleet.Intent{Name: "job", Observer: shown})
		leader.took()

		other.host().Attach(&stream{})
		g.Expect(other.took()).To(ContainElement(And(HaveField("Resync", true), HaveField("Facts.DrainUID", "pod"))))
		g.Expect(leader.host().Local()).To(BeFalse())
		g.Expect(shown.released).To(BeTrue())
		g.Expect(other.wakes()).To(ConsistOf("job"))
	})
}

func TestOrdersReachTheReplicaThatDrives(t *testing.T) {
	g := NewWithT(t)
	script(t, 3, func(_ *shared, replicas []*replica) {
		leader, other := lead(replicas)
		other.host().Attach(&stream{})
		other.took()

		leader.host().Delete(thread)
		g.Expect(other.took()).To(ConsistOf(HaveField("Deleted", HaveKey(thread))))
		leader.host().Orphan(thread)
		g.Expect(other.took()).To(ConsistOf(HaveField("Orphaned", HaveKey(thread))))
		leader.host().Export(thread, "copy")
		g.Expect(other.took()).To(ConsistOf(HaveField("Exports", HaveKeyWithValue(thread, "copy"))))
		smoke := conversation.Spec{Terms: conversation.Terms{Timeouts: conversation.Timeouts{Silence: time.Minute}}}
		leader.host().Sync(thread, &fleet.Intent{Spec: smoke})
		g.Expect(other.took()).To(ConsistOf(HaveField("Intents", HaveKeyWithValue(thread, HaveField("Spec.Terms", smoke.Terms)))))
		g.Expect(replicas[1].took()).To(BeEmpty())
		g.Expect(leader.took()).To(BeEmpty())
	})
}

func TestAThreadWithNoObjectMovesWithItsClaim(t *testing.T) {
	g := NewWithT(t)
	script(t, 2, func(_ *shared, replicas []*replica) {
		leader, other := lead(replicas)
		leader.host().Sync(thread, &fleet.Intent{Spec: conversation.Spec{Title: "smoke"}})
		leader.took()
		other.host().Attach(&stream{})
		g.Expect(other.took()).To(ContainElement(HaveField("Intents", HaveKeyWithValue(thread, HaveField("Spec.Title", "smoke")))))
	})
}

func TestTheLeaderAdoptsAClaimOnlyOnceItsDriverIsGone(t *testing.T) {
	g := NewWithT(t)
	script(t, 2, func(_ *shared, replicas []*replica) {
		leader, other := lead(replicas)
		other.host().Attach(&stream{})
		adopted := func(after time.Duration) bool {
			pass(after)
			g.Expect(leader.AdoptAbandoned(t.Context())).To(Succeed())
			return len(leader.took()) > 0
		}
		g.Expect(adopted(time.Minute)).To(BeFalse())
		other.stop()
		g.Expect(adopted(peers.Silence / 2)).To(BeFalse())
		g.Expect(adopted(peers.Silence)).To(BeTrue())
	})
}

func TestALeaderThatIsCutOffAdoptsNothing(t *testing.T) {
	g := NewWithT(t)
	script(t, 2, func(s *shared, replicas []*replica) {
		leader, other := lead(replicas)
		other.host().Attach(&stream{})
		other.took()
		s.change(func() { leader.cutOff = true })
		pass(time.Minute)
		g.Expect(leader.AdoptAbandoned(t.Context())).To(Succeed())
		g.Expect(leader.took()).To(BeEmpty())
	})
}

func TestADriverThatMissedItsReplacementResignsWhenItIsFenced(t *testing.T) {
	g := NewWithT(t)
	script(t, 2, func(s *shared, replicas []*replica) {
		leader, other := lead(replicas)
		s.change(func() { leader.cutOff = true })
		other.host().Attach(&stream{})
		other.took()
		s.change(func() { leader.cutOff = false })
		g.Expect(leader.host().Local()).To(BeTrue())

		leader.host().Sync(thread, &fleet.Intent{Name: "job"})
		g.Expect(other.wakes()).To(ContainElement("job"))
		g.Expect(leader.host().Local()).To(BeFalse())
	})
}

func TestALateReportDisplacesNoClaimOfTheSameName(t *testing.T) {
	g := NewWithT(t)
	script(t, 2, func(s *shared, replicas []*replica) {
		leader, other := lead(replicas)
		s.change(func() { other.cutOff = true })
		leader.Close(claim)
		successor := claim
		successor.ID++
		leader.Open(successor, true)
		leader.took()

		s.change(func() { other.cutOff = false })
		other.host().Attach(&stream{})
		other.took()
		g.Expect(leader.Host(claim.Namespace, claim.Name).Claim()).To(Equal(successor))
	})
}

func TestFactsAreToldOnceAndAgainToAClaimThatCameBack(t *testing.T) {
	g := NewWithT(t)
	script(t, 1, func(_ *shared, replicas []*replica) {
		leader, _ := lead(replicas)
		facts := fleet.PodFacts{Explanation: session.Explanation{Cause: "OOMKilled"}}
		leader.host().Inform(facts)
		g.Expect(leader.took()).To(HaveLen(1))
		leader.host().Inform(fleet.PodFacts{})
		g.Expect(leader.took()).To(BeEmpty())

		leader.Close(claim)
		lead(replicas)
		leader.host().Inform(facts)
		g.Expect(leader.took()).To(ConsistOf(HaveField("Facts", facts)))
	})
}

func TestAStoreOutageIsReportedAndOutlasted(t *testing.T) {
	g := NewWithT(t)
	script(t, 1, func(s *shared, replicas []*replica) {
		leader, _ := lead(replicas)
		s.change(func() { s.failure = errors.New("no connection") })
		shown := &observer{}
		leader.host().Sync(thread, &fleet.Intent{Name: "job", Observer: shown})
		g.Expect(leader.lastState().Trouble).To(Equal(conversation.Problem{Reason: fleet.ReasonStoreUnavailable, Message: "no connection"}))
		refused := &stream{}
		leader.host().Attach(refused)
		pass(time.Minute)
		g.Expect(refused.closedFor).NotTo(BeEmpty())

		s.change(func() { s.failure = nil })
		pass(fleet.Pulse)
		// The store may have lost commits, so the intent from before the outage is not used.
		g.Expect(leader.took()).To(ConsistOf(And(HaveField("Resync", true), HaveField("Intents", BeEmpty()))))
		g.Expect(shown.released).To(BeTrue())
		g.Expect(leader.lastState().Trouble).To(BeZero())
	})
}

func TestAPanicIsNamedAsABugAndItsValueIsNotShown(t *testing.T) {
	g := NewWithT(t)
	script(t, 1, func(s *shared, replicas []*replica) {
		leader, _ := lead(replicas)
		s.change(func() { leader.panics = true })
		leader.host().Wake()
		g.Expect(leader.lastState().Trouble).To(And(HaveField("Reason", fleet.ReasonManagerBug), HaveField("Message", Not(ContainSubstring("a secret")))))
		s.change(func() { leader.panics = false })
		pass(fleet.Pulse)
		g.Expect(leader.lastState().Trouble).To(BeZero())
	})
}
