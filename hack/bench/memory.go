package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"time"

	"bobbin.dev/bobbin/api/v1alpha1"
)

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMiB is the most that the manager has had resident since it started.
func (r *rig) peakMiB() float64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", must(r.ManagerPID()))))
	return must(strconv.ParseFloat(string(highWaterMark.FindSubmatch(status)[1]), 64)) / 1024
}

func memory(r *rig) {
	const idleThreads, streaming = 9000, 1000
	r.provider("echo", 4, 25)
	r.provider("puppet", 10, 100)
	r.threads("idle", idleThreads, "echo", prompt, v1alpha1.PhaseIdle)
	withIdle := r.peakMiB()
	r.gated("live", streaming, "count 100000 100")()
	time.Sleep(20 * time.Second)
	peak := r.peakMiB()
	r.report(result{
		work: "Manager with 10,000 Threads, 1,000 of them streaming", ours: fmt.Sprintf("%.0f MiB at most; %.0f MiB before those 1,000", peak, withIdle),
		beside: "300 MiB", ratio: peak / 300, atMost: 1,
	})

	r.StopManager()
	check(r.StartManager(r.ctx))
	time.Sleep(30 * time.Second)
	peak = r.peakMiB()
	r.report(result{work: "A manager that starts among them", ours: fmt.Sprintf("%.0f MiB at most", peak), beside: "300 MiB", ratio: peak / 300, atMost: 1})
}
