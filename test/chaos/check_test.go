package chaos

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
	. "bobbin.dev/bobbin/test/expect"
	"bobbin.dev/bobbin/test/puppet/record"
)

func TestChaos(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Chaos")
}

func renumber(e *Evidence) {
	for i := range e.Stored {
		e.Stored[i].Sequence = int64(i + 1)
	}
	e.Followed = slices.Clone(e.Stored)
}

func soundEvidence() Evidence {
	e := Evidence{
		Asked: []string{"a"},
		Bridge: []record.Request{
			{Method: protocol.MethodTurnStart, Params: Must(protocol.Marshal(protocol.TurnStartParams{Input: protocol.TextInput(Prompt("a"))}))},
			{Method: record.Ended, Params: Must(protocol.Marshal(map[string]string{"prompt": Prompt("a"), "status": "completed"}))},
		},
		Stored: []event.Event{event.New(event.TypeTurnRequested, "", event.TurnRequested{Name: "a"})},
		Shown:  []v1alpha1.ThreadStatus{{LastSequence: words, Turns: []v1alpha1.TurnStatus{{Name: "a", State: "Completed", EndTime: &metav1.Time{}}}}},
	}
	for n := 1; n <= words; n++ {
		e.Stored = append(e.Stored, event.Event{Type: event.TypeAgentMessageDelta, Delta: fmt.Sprint(n, " ")})
	}
	e.Stored = append(e.Stored, event.New(event.TypeTurnSettled, "", event.TurnSettled{Name: "a", State: "Completed"}))
	renumber(&e)
	return e
}

var _ = DescribeTable("The checker catches", func(plant func(*Evidence), want string) {
	e := soundEvidence()
	Expect(Check(e).Faults).To(BeEmpty())
	plant(&e)
	Expect(Check(e).Faults).To(ContainElement(ContainSubstring(want)))
},
	Entry("a lost event", func(e *Evidence) { e.Stored = slices.Delete(e.Stored, 3, 4) }, "gap"),
	Entry("a loss that the numbers hide", func(e *Evidence) { e.Stored = slices.Delete(e.Stored, 3, 4); renumber(e) }, "lost or repeated text"),
	Entry("a repeat", func(e *Evidence) { e.Stored = slices.Insert(e.Stored, 3, e.Stored[3]); renumber(e) }, "lost or repeated text"),
	Entry("a double delivery", func(e *Evidence) { e.Bridge = append(e.Bridge, e.Bridge[0]) }, "delivered 2 times"),
	Entry("a turn that vanished", func(e *Evidence) { e.Asked = append(e.Asked, "b") }, "unaccounted"),
	Entry("a completion that was made up", func(e *Evidence) { e.Bridge = e.Bridge[:1] }, "never completed"),
	Entry("a followed event that is not stored", func(e *Evidence) { e.Followed[2].Delta = "other" }, "follower's event 3"),
	Entry("a status that is ahead of the store", func(e *Evidence) { e.Shown[0].LastSequence = 99 }, "not stored"),
)
