package cluster

import (
	"cmp"
	"maps"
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
			sum.add(1, turn.Usage)
		}
	}
	joinUnpriced(sums)
	usage := []Usage{}
	for _, sum := range sums {
		usage = append(usage, *sum)
	}
	slices.SortFunc(usage, func(a, b Usage) int {
		return slices.Compare([]string{a.Namespace, a.Provider, a.Model, a.Currency}, []string{b.Namespace, b.Provider, b.Model, b.Currency})
	})
	return usage
}

func (u *Usage) add(turns int, more api.Usage) {
	u.Turns += turns
	u.InputTokens += more.InputTokens
	u.CachedInputTokens += more.CachedInputTokens
	u.OutputTokens += more.OutputTokens
	u.Cost += more.Cost
}

// joinUnpriced counts the turns that reported no cost in a row of their model that has one.
func joinUnpriced(sums map[Usage]*Usage) {
	for _, group := range slices.SortedFunc(maps.Keys(sums), func(a, b Usage) int { return cmp.Compare(a.Currency, b.Currency) }) {
		unpriced := group
		unpriced.Currency = ""
		if group != unpriced && sums[unpriced] != nil {
			sums[group].add(sums[unpriced].Turns, sums[unpriced].Usage)
			delete(sums, unpriced)
		}
	}
}
