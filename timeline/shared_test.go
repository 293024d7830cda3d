package timeline_test

import (
	"math/rand/v2"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/timeline"
)

var _ = It("Projections that share their text give the rows that each would give alone", func() {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		// The two histories begin alike, as those before and after a store's failover do.
		var histories [2][]event.Event
		for n := range 30 {
			delta := event.Event{
				Sequence: int64(n + 1), Type: event.TypeCommandOutputDelta, ItemID: "a",
				Delta: strings.Repeat(string(rune('a'+n)), random.IntN(3)), Reset: random.IntN(15) == 0,
			}
			histories[0] = append(histories[0], delta)
			if n > 20 {
				delta.Delta += "!"
			}
			histories[1] = append(histories[1], delta)
		}
		type follower struct {
			sharing, alone timeline.Projection
			unread         []event.Event
		}
		shared := &timeline.Shared{}
		followers := make([]follower, 4)
		for i := range followers {
			followers[i].sharing.Shared = shared
			followers[i].unread = histories[i%2][random.IntN(25):]
		}
		for range 100 {
			f := &followers[random.IntN(len(followers))]
			if len(f.unread) > 0 {
				f.sharing.Add(&f.unread[0])
				f.alone.Add(&f.unread[0])
				f.unread = f.unread[1:]
				Expect(f.sharing.Changed()).To(Equal(f.alone.Changed()))
			}
		}
	}
})
