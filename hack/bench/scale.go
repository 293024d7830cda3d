package main

import (
	"fmt"
	"time"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/timeline/api"
	"bobbin.dev/bobbin/timeline/client"
)

// tenfold does each kind of work at two sizes, on a manager that has just started.
func tenfold(r *rig) {
	r.provider("puppet", 10, 100)
	for i, kind := range []struct {
		what string
		work func(times int) (threads int, orders string)
	}{
		{"events: 500,000 in one turn", func(times int) (int, string) { return 1, fmt.Sprint("items ", 25_000*times) }},
		{"item size: 40 MB", func(times int) (int, string) { return 1, fmt.Sprint("big ", 4_000_000*times) }},
		{"threads: 1,000 streaming at once", func(times int) (int, string) { return 100 * times, "count 2000" }},
	} {
		measure := func(times int) (time.Duration, float64) {
			r.StopManager()
			check(r.StartManager(r.ctx))
			threads, orders := kind.work(times)
			return r.flood(fmt.Sprint("k", i, "x", times, "-"), threads, orders), r.peakMiB()
		}
		smallTime, smallPeak := measure(1)
		largeTime, largePeak := measure(10)
		r.report(result{
			work: "Ten times the " + kind.what, ours: fmt.Sprintf("%s, %.0f MiB", ms(largeTime), largePeak), beside: fmt.Sprintf("%s, %.0f MiB: a tenth", ms(smallTime), smallPeak),
			ratio: max(over(largeTime, smallTime), largePeak/smallPeak), atMost: 12,
		})
	}
}

// flat appends to a thread and reads its tail, in a new store and in one whose thread has a million events.
func flat(r *rig) {
	r.provider("puppet", 2, 1)
	reader := must(client.New(r.ctx, r.Config, client.Options{}))
	measure := func(prefix string, items int) (turn, tail time.Duration) {
		r.threads(prefix, 1, "puppet", fmt.Sprint("items ", items), v1alpha1.PhaseIdle)
		turn = median(41, func(round int) { r.addTurn(prefix+"0", fmt.Sprint("t", round), "hello") })
		return turn, median(201, func(int) {
			check(reader.Events(r.ctx, r.namespace, prefix+"0", api.Query{Tail: 100}, client.Handler{Event: func(event.Event) error { return nil }}))
		})
	}
	smallTurn, smallTail := measure("small", 50)
	largeTurn, largeTail := measure("large", 500_000)
	r.report(result{work: "A further turn, after a million events", ours: ms(largeTurn), beside: ms(smallTurn) + ": after 100", ratio: over(largeTurn, smallTurn), atMost: 1.5})
	r.report(result{work: "The last 100 of a million events", ours: ms(largeTail), beside: ms(smallTail) + ": of a few hundred", ratio: over(largeTail, smallTail), atMost: 1.5})
}
