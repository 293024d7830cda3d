package main

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
)

// backlog drains the same number of turns on a default Provider, once as follow-ups and once as Threads of their own.
func backlog(r *rig) {
	const threads, prompt = 200, "sleep 500"
	provider := &v1alpha1.Provider{ObjectMeta: metav1.ObjectMeta{Name: "puppet"}, Spec: v1alpha1.ProviderSpec{ArtifactRef: v1alpha1.LocalRef{Name: "puppet"}, Image: "agent"}}
	r.create(r.Artifacts["puppet"].Object(r.namespace))
	r.create(provider)
	r.poll(provider, func() bool { return provider.Status.Active != nil })

	// The second run finds the first one's claims, so the order favours the baseline.
	without := timed(func() { r.threads("plain", 2*threads, "puppet", prompt, v1alpha1.PhaseIdle) })
	with := timed(func() { r.drainWithFollowUps("followed", threads, prompt) })
	r.report(result{
		work: "200 Threads with a follow-up each, on the default pool", ours: ms(with), beside: ms(without) + ": 400 Threads with none",
		ratio: over(with, without), atMost: 1.2,
	})
}

// drainWithFollowUps sends each Thread its follow-up as soon as it has settled.
func (r *rig) drainWithFollowUps(prefix string, threads int, prompt string) {
	defer each(threads, func(i int) error { return r.Client.Create(r.ctx, r.thread(fmt.Sprint(prefix, i), "puppet", prompt)) })()
	followUp := client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op":"add","path":"/spec/turns/-","value":{"name":"second","prompt":%q}}]`, prompt))
	sent := map[string]bool{}
	r.await(threads, func(thread *v1alpha1.Thread) bool {
		if !strings.HasPrefix(thread.Name, prefix) || thread.Status.Phase != v1alpha1.PhaseIdle {
			return false
		}
		if !sent[thread.Name] {
			sent[thread.Name] = true
			check(r.Client.Patch(r.ctx, r.thread(thread.Name, "", ""), followUp))
		}
		return len(thread.Status.Turns) == 2
	})
}
