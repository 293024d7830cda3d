package main

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
)

const prompt = "Find why TestSync is flaky, and fix it."

// withoutManager measures the API server alone, on Threads that it then removes.
func (r *rig) withoutManager(measure func()) {
	r.StopManager()
	measure()
	check(r.Client.DeleteAllOf(r.ctx, &v1alpha1.Thread{}, client.InNamespace(r.namespace)))
	r.create(r.thread("mark", "none", prompt))
	r.await(1, func(thread *v1alpha1.Thread) bool { return thread.Name == "mark" })
	check(r.StartManager(r.ctx))
}

func (r *rig) patchPhase(thread *v1alpha1.Thread, phase v1alpha1.ThreadPhase) error {
	return r.Client.Status().Patch(r.ctx, thread, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"phase":%q}}`, phase)))
}

func createToReady(r *rig) {
	const rounds = 200
	var limit, ours []time.Duration
	r.withoutManager(func() {
		for i := range rounds {
			began, thread := time.Now(), r.thread(fmt.Sprint("limit", i), "echo", prompt)
			r.create(thread)
			r.await(1, func(*v1alpha1.Thread) bool { return true })
			check(r.patchPhase(thread, v1alpha1.PhaseIdle))
			r.await(1, idle)
			limit = append(limit, time.Since(began))
		}
	})
	r.provider("echo", 1, 8)
	writes := 0
	for i := range rounds {
		began := time.Now()
		writes += r.threads(fmt.Sprint("t", i, "-"), 1, "echo", prompt, v1alpha1.PhaseIdle)
		ours = append(ours, time.Since(began))
	}
	row("Create a Thread to `Ready`, median", ms(quantile(ours, 0.5))+", p99 "+ms(quantile(ours, 0.99)),
		ms(quantile(limit, 0.5))+": create, watch, patch status, watch", quantile(ours, 0.5).Seconds()/quantile(limit, 0.5).Seconds())
	row("Writes to a Thread for a short turn", fmt.Sprintf("%.2f", float64(writes)/rounds), "3 allowed", float64(writes)/rounds/3)
}

func burst(r *rig) {
	const n = 1000
	var limit time.Duration
	r.withoutManager(func() {
		began := time.Now()
		defer each(n, func(i int) error {
			thread := r.thread(fmt.Sprint("limit", i), "echo", prompt)
			return errors.Join(r.Client.Create(r.ctx, thread),
				r.patchPhase(thread, v1alpha1.PhasePending), r.patchPhase(thread, v1alpha1.PhaseRunning), r.patchPhase(thread, v1alpha1.PhaseIdle))
		})()
		r.await(n, idle)
		limit = time.Since(began)
	})
	r.provider("echo", 4, 8)
	began := time.Now()
	writes := r.threads("t", n, "echo", prompt, v1alpha1.PhaseIdle)
	took := time.Since(began)
	row("1,000 Threads at once, all `Ready`", fmt.Sprintf("%.1f s, %.1f writes each", took.Seconds(), float64(writes)/n),
		fmt.Sprintf("%.1f s: a create and three status writes each", limit.Seconds()), took.Seconds()/limit.Seconds())
}
