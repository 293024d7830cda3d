package provider

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/controllers/pool"
	"bobbin.dev/bobbin/controllers/provider/podspec"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

// refusalWait is how long a refusal, such as a quota's, is taken as final.
const refusalWait = 5 * time.Second

func (p *pass) limits() pool.Limits {
	if p.serving == nil {
		return pool.Limits{}
	}
	spec := p.provider.Spec
	limits := pool.Limits{
		Slots: int(spec.Pool.ThreadsPerPod), MinPods: int(ptr.Deref(spec.Pool.MinPods, 0)), MaxPods: int(spec.Pool.MaxPods),
		IdleFor: spec.Timeouts.IdlePod.Value(),
	}
	// Only a pod can show that the Provider works.
	if p.status.Active == nil || p.status.Handshake == nil {
		limits.MinPods = max(limits.MinPods, 1)
	}
	return limits
}

func (p *pass) podState(m pool.Member) pool.PodState {
	pod := p.pods[m.Name]
	switch {
	case pod == nil:
		return pool.NoPod
	case !pod.DeletionTimestamp.IsZero() || ended(pod) || !p.drainingSince[pod.UID].IsZero() || p.connected(m) && m.Draining:
		return pool.Leaving
	// While an input is missing no new pod could start, so the old ones stay.
	case p.serving == nil || pod.Annotations[v1alpha1.AnnotationRevision] != p.serving.Revision && p.inputs.missing.Reason == "":
		return pool.Outdated
	}
	return pool.Current
}

func ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

// scale makes the pool's plan, and carries it out.
func (p *pass) scale(ctx context.Context) (err error) {
	planned, states, members := p.pool, map[string]pool.PodState{}, map[string]pool.Member{}
	planned.Members = slices.DeleteFunc(slices.Clone(planned.Members), p.isTrial)
	for _, m := range p.pool.Members {
		states[m.Name], members[m.Name] = p.podState(m), m
	}
	p.plan = pool.MakePlan(planned, states, p.limits(), p.now)
	p.lookAgain(p.plan.Again)
	for name, pod := range p.pods {
		m, known := members[name]
		switch {
		case name == p.trial:
		case !known && metav1.GetControllerOf(pod) == nil:
		case !known || p.isTrial(m):
			err = errors.Join(err, p.deletePod(ctx, pod))
		case states[name] == pool.Leaving || slices.Contains(p.plan.Drain, name):
			err = errors.Join(err, p.drain(ctx, m, pod))
		}
	}
	if trial, ok := members[p.key.Name+trialSuffix]; ok && p.trial == "" && p.pods[trial.Name] == nil && trial.Known {
		p.plan.Remove = append(p.plan.Remove, trial.Name)
	}
	for _, name := range p.plan.Remove {
		err = errors.Join(err, p.removeClaim(ctx, members[name].Claim))
	}
	return errors.Join(err, p.startPods(ctx))
}

func (p *pass) isTrial(m pool.Member) bool { return m.Name == p.key.Name+trialSuffix }

// drain deletes a pod once the store says that it takes no new turn, and nothing is in flight on it.
func (p *pass) drain(ctx context.Context, m pool.Member, pod *corev1.Pod) error {
	if p.drainingSince[pod.UID].IsZero() {
		p.drainingSince[pod.UID] = p.now
	}
	if !m.Known {
		return nil
	}
	if p.connected(m) && !ended(pod) && p.provider != nil && (!m.Draining || m.InFlight) {
		deadline := p.drainingSince[pod.UID].Add(p.provider.Spec.Rollout.DrainTimeout.Value())
		if p.now.Before(deadline) {
			p.lookAgain(deadline)
			return nil
		}
	}
	return p.deletePod(ctx, pod)
}

// deletePod never forces: a pod on a node that is cut off may still be writing to its volume.
func (p *pass) deletePod(ctx context.Context, pod *corev1.Pod) error {
	if !pod.DeletionTimestamp.IsZero() {
		return nil
	}
	delete(p.created, pod.Name)
	target := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
	if err := p.Delete(ctx, target, client.Preconditions{UID: &pod.UID}); !apierrors.IsConflict(err) {
		return client.IgnoreNotFound(err)
	}
	return nil
}

func (p *pass) removeClaim(ctx context.Context, claim store.Claim) error {
	delete(p.told, claim.ID)
	return p.Pools.Remove(ctx, claim, func() error {
		return client.IgnoreNotFound(p.Delete(ctx, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: claim.Name}}))
	})
}

func (p *pass) startPods(ctx context.Context) error {
	if len(p.plan.Start)+p.plan.Create == 0 && p.trial == "" {
		p.refusal = session.Problem{}
	}
	for _, name := range p.plan.Start {
		p.startPod(ctx, name)
	}
	for range p.plan.Create {
		if !p.mayCreate() {
			break
		}
		// The claim is in the store before the cluster has it, so a pass that repeats this one reuses the name.
		claim := store.Claim{Namespace: p.key.Namespace, Name: p.key.Name + "-" + rand.String(5), Provider: p.key.Name, Exclusive: p.limits().Slots == 1}
		if _, err := p.Pools.Ensure(ctx, claim); err != nil {
			return err
		}
		p.startPod(ctx, claim.Name)
	}
	return nil
}

func (p *pass) mayCreate() bool {
	if p.now.Before(p.retryAt) {
		p.lookAgain(p.retryAt)
		return false
	}
	return p.blocked.Reason == ""
}

func (p *pass) startPod(ctx context.Context, name string) {
	if !p.mayCreate() {
		return
	}
	volume := podspec.Claim(p.provider, name)
	if p.Get(ctx, client.ObjectKeyFromObject(volume), &corev1.PersistentVolumeClaim{}) != nil && !p.create(ctx, volume) {
		return
	}
	p.createPod(ctx, p.serving.Pod(name, false))
}

func (p *pass) createPod(ctx context.Context, pod *corev1.Pod) {
	if !p.mayCreate() || !p.create(ctx, pod) {
		return
	}
	if p.refusal = (session.Problem{}); pod.UID != "" {
		p.created[pod.Name], p.pods[pod.Name] = pod, pod
	}
}

// create reports whether the object exists now, and keeps the API server's reason if it does not.
func (p *pass) create(ctx context.Context, object client.Object) bool {
	err := client.IgnoreAlreadyExists(p.Create(ctx, object))
	if err != nil {
		p.refuse(err)
	}
	return err == nil
}

func (p *pass) refuse(err error) {
	p.refusal, p.retryAt = session.Problem{Reason: "PodRefused", Message: err.Error()}, p.now.Add(refusalWait)
	// The admission plugin gives no cause but its words: "exceeded quota: NAME" or "failed quota: NAME".
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), " quota: ") {
		p.refusal.Reason = "QuotaExceeded"
	}
	p.lookAgain(p.retryAt)
}
