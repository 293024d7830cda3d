package thread

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/controllers/assembler"
	"bobbin.dev/bobbin/controllers/pool"
	"bobbin.dev/bobbin/store"
)

type placement struct {
	thread *v1alpha1.Thread
	// provider is nil if it does not exist.
	provider *v1alpha1.Provider
	wanted   *assembler.Intent
	record   store.Record
	isNew    bool
}

// drive gives the intent to the thread's host. A thread that has none yet is driven here, and placed if
// it has something to send.
func (r *Reconciler) drive(ctx context.Context, p placement, result ctrl.Result) (ctrl.Result, error) {
	if p.record.Claim != "" {
		host := r.Engine.Host(p.record.Namespace, p.record.Claim)
		if host == nil {
			return result, fmt.Errorf("claim %s is not open", p.record.Claim)
		}
		host.Sync(p.record.ID, p.wanted)
		return result, nil
	}
	draft, err := r.Engine.Draft(ctx, p.record, p.isNew)
	if err != nil {
		return result, err
	}
	if draft.Outdated(&p.wanted.Spec) {
		return noLaterThan(result, time.Now().Add(recheck)), nil
	}
	claim, err := r.shownClaim(ctx, p, draft)
	if err != nil {
		return result, err
	}
	if claim == "" && p.thread.Spec.ForkFrom != nil && draft.Fresh() {
		if claim, err = r.prepareFork(ctx, p, draft); err != nil {
			return result, err
		}
		if p.wanted.Spec.Blocked == beingCopied {
			result = noLaterThan(result, time.Now().Add(copyRecheck))
		}
	}
	p.wanted.Spec.Expired = false // It has no workspace.
	draft.Apply(p.wanted)
	key, since := client.ObjectKeyFromObject(p.thread), draft.WaitingSince()
	if claim == "" && !since.IsZero() {
		claim = r.Pools.Place(providerKey(p.thread), pool.Waiter{Thread: key, ID: p.record.ID, Since: since})
		result = noLaterThan(result, since.Add(p.wanted.Spec.Timeouts.Queue))
	} else {
		r.Pools.Withdraw(key)
	}
	if err := draft.Commit(ctx, claim); err != nil {
		r.Pools.Withdraw(key)
		return result, err
	}
	if claim != "" {
		r.Pools.Placed(providerKey(p.thread), key)
		r.Pools.Recheck(providerKey(p.thread), claim)
	}
	return result, nil
}

// shownClaim finds the volume of a thread that the store has lost, or knows only from before its placement.
func (r *Reconciler) shownClaim(ctx context.Context, p placement, draft *assembler.Draft) (string, error) {
	name := p.thread.Status.Claim
	if name == "" || p.thread.Status.ThreadID != p.record.ID.String() || p.thread.Status.LastSequence <= draft.LastSequence() {
		return "", nil
	}
	volume := &corev1.PersistentVolumeClaim{}
	if err := r.Get(ctx, client.ObjectKey{Namespace: p.thread.Namespace, Name: name}, volume); err != nil || volume.Labels[v1alpha1.LabelProvider] != p.record.Provider {
		return "", client.IgnoreNotFound(err)
	}
	_, err := r.Pools.Ensure(ctx, store.Claim{
		Namespace: p.thread.Namespace, Name: name, Provider: p.record.Provider, Used: true, Exclusive: p.provider == nil || p.provider.Spec.Pool.ThreadsPerPod == 1,
	})
	return name, err
}
