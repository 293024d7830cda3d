package main

import (
	"fmt"
	"time"

	"bobbin.dev/bobbin/api/v1alpha1"
)

// flood has threads print as fast as they can, and gives the median time of three rounds, each until
// status shows every turn as done.
func (r *rig) flood(prefix string, threads int, orders string) time.Duration {
	var times []time.Duration
	for round := range 3 {
		batch := fmt.Sprint(prefix, round, "-")
		release := r.gated(batch, threads, orders)
		times = append(times, timed(func() {
			release()
			r.reach(batch, threads, v1alpha1.PhaseIdle)
		}))
	}
	return quantile(times, 0.5)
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
	rate := 100 * 30000 / r.flood("t", 100, "count 30000").Seconds()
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
	rate := 100 * 2 * 3000 / r.flood("t", 100, "items 3000").Seconds()
	r.report(result{work: work, ours: perSecond(rate), beside: perSecond(limit) + ": the store alone, 500 rows a commit", ratio: rate / limit})
	r.besidePeer(work, rate, "Orka", *orkaRate, target)
}
