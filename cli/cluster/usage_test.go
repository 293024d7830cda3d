package cluster

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/timeline/api"
)

func TestUsageHasOneRowForAModelWithUnpricedTurns(t *testing.T) {
	turns := []api.Turn{
		{StartedAt: time.Now(), Model: "m", Usage: api.Usage{InputTokens: 1}},
		{StartedAt: time.Now(), Model: "m", Usage: api.Usage{InputTokens: 2, Cost: 0.5, Currency: "USD"}},
	}
	NewWithT(t).Expect(SumUsage([]api.Thread{{Turns: turns}}, time.Time{})).To(ConsistOf(
		Usage{Model: "m", Turns: 2, Usage: api.Usage{InputTokens: 3, Cost: 0.5, Currency: "USD"}}))
}
