package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
)

const prompt = "Find why TestSync is flaky, and fix it."

// skipChanges passes over what the watch has yet to show.
func (r *rig) skipChanges() {
	r.create(r.thread("mark", "none", prompt))
	r.await(1, func(thread *v1alpha1.Thread) bool { return thread.Name == "mark" })
}

func (r *rig) patchPhase(thread *v1alpha1.Thread, phase v1alpha1.ThreadPhase) error {
	return r.Client.Status().Patch(r.ctx, thread, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"phase":%q}}`, phase)))
}

func createToReady(r *rig) {
	const rounds = 200
	r.provider("echo", 1, 8)
	var ours []time.Duration
	writes := 0
	for i := range rounds {
		ours = append(ours, timed(func() { writes += r.threads(fmt.Sprint("t", i, "-"), 1, "echo", prompt, v1alpha1.PhaseIdle) }))
	}
	took, ended := quantile(ours, 0.5), r.thread("t0-0", "", "")
	check(r.Client.Get(r.ctx, client.ObjectKeyFromObject(ended), ended))
	status := must(json.Marshal(map[string]any{"status": ended.Status}))

	r.StopManager()
	r.skipChanges()
	limit := median(rounds, func(i int) {
		thread := r.thread(fmt.Sprint("limit", i), "echo", prompt)
		r.create(thread)
		r.await(1, func(*v1alpha1.Thread) bool { return true })
		check(r.patchPhase(thread, v1alpha1.PhaseIdle))
		r.reach(thread.Name, 1, v1alpha1.PhaseIdle)
	})
	// The writes that a Thread cannot do without, with no turn between them.
	floor := median(rounds, func(i int) {
		thread := r.thread(fmt.Sprint("floor", i), "echo", prompt)
		r.create(thread)
		r.await(1, func(*v1alpha1.Thread) bool { return true })
		check(r.Client.Patch(r.ctx, thread, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"finalizers":[%q]}}`, v1alpha1.Finalizer))))
		check(r.Client.Status().Patch(r.ctx, thread, client.RawPatch(types.MergePatchType, status)))
		r.reach(thread.Name, 1, v1alpha1.PhaseIdle)
	})
	r.report(result{
		work: "Create a Thread to `Ready`, on a warm pod", ours: ms(took) + " median, " + ms(quantile(ours, 0.99)) + " p99",
		beside: ms(limit) + ": create, watch, patch one field of status, watch", ratio: over(took, limit), atMost: 3,
	})
	r.report(result{work: "The same", ours: ms(took), beside: ms(floor) + ": create, watch, add the finalizer, write the whole status, watch", ratio: over(took, floor)})
	average := float64(writes) / rounds
	r.report(result{work: "Writes to a Thread for a short turn", ours: fmt.Sprintf("%.1f on average", average), beside: "3", ratio: average / 3, atMost: 1})
}

func burst(r *rig) {
	const n = 1000
	r.StopManager()
	limit := timed(func() {
		defer each(n, func(i int) error {
			thread := r.thread(fmt.Sprint("limit", i), "echo", prompt)
			return errors.Join(r.Client.Create(r.ctx, thread),
				r.patchPhase(thread, v1alpha1.PhasePending), r.patchPhase(thread, v1alpha1.PhaseRunning), r.patchPhase(thread, v1alpha1.PhaseIdle))
		})()
		r.reach("limit", n, v1alpha1.PhaseIdle)
	})
	check(r.Client.DeleteAllOf(r.ctx, &v1alpha1.Thread{}, client.InNamespace(r.namespace)))
	r.skipChanges()

	check(r.StartManager(r.ctx))
	r.provider("echo", 4, 8)
	var writes int
	took := timed(func() { writes = r.threads("t", n, "echo", prompt, v1alpha1.PhaseIdle) })
	r.report(result{
		work: "1,000 Threads at once, all `Ready`", ours: fmt.Sprintf("%s, with %.1f writes each", ms(took), float64(writes)/n),
		beside: ms(limit) + ": a create and three status writes each", ratio: over(took, limit), atMost: 1.5,
	})
}
