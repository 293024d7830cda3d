package main

import (
	"fmt"
	"slices"
)

// flood has threads print as fast as they can, and gives how many units a second reached the store: the
// median of three rounds, each until status shows every turn as done.
func (r *rig) flood(prefix string, threads, units int, orders string) float64 {
	var rates []float64
	for round := range 3 {
		release := r.gated(fmt.Sprint(prefix, round, "-"), threads, orders)
		rates = append(rates, float64(threads*units)/timed(func() {
			release()
			r.await(threads, idle)
		}).Seconds())
	}
	slices.Sort(rates)
	return rates[1]
}

// besidePeer reports a rate against a peer's, if that was given.
func (r *rig) besidePeer(work string, rate float64, peer string, theirs, atLeast float64) {
	if theirs > 0 {
		r.report(result{work: work + ", against " + peer, ours: perSecond(rate), beside: perSecond(theirs), ratio: rate / theirs, atLeast: atLeast})
	}
}

func tokenDeltas(r *rig) {
	const work = "Token deltas, 100 threads, SQLite"
	limit := r.insertRate(500, 10)
	r.provider("puppet", 4, 25)
	rate := r.flood("t", 100, 30000, "count 30000")
	r.report(result{work: work, ours: perSecond(rate), beside: perSecond(limit) + ": the store alone, 50 rows of 10 a commit", ratio: rate / limit})
	r.besidePeer(work, rate, "Kelos", *kelosRate, 2)
}

func unmergeableEvents(r *rig) {
	work, target := "Events that cannot be merged, 100 threads, SQLite", 20.0
	if r.postgres != nil {
		work, target = "Events that cannot be merged, 100 threads, PostgreSQL", 10
	}
	limit := r.insertRate(500, 1)
	r.provider("puppet", 4, 25)
	rate := r.flood("t", 100, 6000, "items 3000")
	r.report(result{work: work, ours: perSecond(rate), beside: perSecond(limit) + ": the store alone, 500 rows a commit", ratio: rate / limit})
	r.besidePeer(work, rate, "Orka", *orkaRate, target)
}
