package cluster

import (
	"cmp"
	"slices"
	"time"

	"bobbin.dev/bobbin/timeline/api"
)

// Usage is what one model of one Provider has used. Costs in different currencies are kept apart.
type Usage struct {
	Namespace string `json:"namespace"`
	Provider  string `json:"provider"`
	// Model is empty for turns that left the choice of model to the agent.
	Model string `json:"model"`
	Turns int    `json:"turns"`
	api.Usage
}

// SumUsage adds up the turns that were sent at or after a time.
func SumUsage(threads []api.Thread, since time.Time) []Usage {
	sums := map[Usage]*Usage{}
	for _, thread := range threads {
		for _, turn := range thread.Turns {
			if turn.StartedAt.IsZero() || turn.StartedAt.Before(since) {
				continue
			}
			group := Usage{Namespace: thread.Namespace, Provider: thread.Provider, Model: turn.Model, Usage: api.Usage{Currency: turn.Usage.Currency}}
			sum := cmp.Or(sums[group], new(group))
			sums[group] = sum
			sum.Turns++
			sum.InputTokens += turn.Usage.InputTokens
			sum.CachedInputTokens += turn.Usage.CachedInputTokens
			sum.OutputTokens += turn.Usage.OutputTokens
			sum.Cost += turn.Usage.Cost
		}
	}
	usage := []Usage{}
	for _, sum := range sums {
		usage = append(usage, *sum)
	}
	slices.SortFunc(usage, func(a, b Usage) int {
		return slices.Compare([]string{a.Namespace, a.Provider, a.Model, a.Currency}, []string{b.Namespace, b.Provider, b.Model, b.Currency})
	})
	return usage
}
