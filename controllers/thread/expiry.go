package thread

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"bobbin.dev/bobbin/api/v1alpha1"
)

func expires(thread *v1alpha1.Thread) bool {
	return thread.Spec.TTL != "" || thread.Spec.Workspace.ExpireAfter != ""
}

// settledAt is when a Thread last settled, or zero if it is not settled. Times in status are cut to the
// second, so it gives the end of that second.
func settledAt(thread *v1alpha1.Thread) time.Time {
	settled := meta.FindStatusCondition(thread.Status.Conditions, v1alpha1.ConditionSettled)
	if settled == nil || settled.Status != metav1.ConditionTrue || settled.ObservedGeneration != thread.Generation {
		return time.Time{}
	}
	// A short turn may never have shown as unsettled.
	at := settled.LastTransitionTime.Time
	for _, turn := range thread.Status.Turns {
		if turn.EndTime != nil && turn.EndTime.After(at) {
			at = turn.EndTime.Time
		}
	}
	return at.Add(time.Second)
}

func (r *Reconciler) due(thread *v1alpha1.Thread, after v1alpha1.Duration) bool {
	at := settledAt(thread)
	return after != "" && !at.IsZero() && r.Clock.Since(at) >= after.Value()
}

func (r *Reconciler) noLaterThan(result ctrl.Result, at time.Time) ctrl.Result {
	if wait := max(at.Sub(r.Clock.Now()), time.Millisecond); result.RequeueAfter == 0 || wait < result.RequeueAfter {
		result.RequeueAfter = wait
	}
	return result
}

// expire deletes a Thread whose TTL has passed, and has one looked at again when its time comes.
func (r *Reconciler) expire(ctx context.Context, thread *v1alpha1.Thread, result ctrl.Result) (ctrl.Result, error) {
	for _, after := range []v1alpha1.Duration{thread.Spec.TTL, thread.Spec.Workspace.ExpireAfter} {
		if at := settledAt(thread); after != "" && !at.IsZero() && !r.due(thread, after) {
			result = r.noLaterThan(result, at.Add(after.Value()))
		}
	}
	if !r.due(thread, thread.Spec.TTL) {
		return result, nil
	}
	live := &v1alpha1.Thread{}
	if err := r.Uncached.Get(ctx, client.ObjectKeyFromObject(thread), live); err != nil || !r.due(live, live.Spec.TTL) {
		return result, client.IgnoreNotFound(err)
	}
	if applied(live) {
		r.Status.Recorder.Eventf(live, nil, corev1.EventTypeWarning, "TTLIgnored", "Expire",
			"the Thread was applied, and its applier would make it and run it again; use workspace.expireAfter, or create it without apply")
		return result, nil
	}
	err := r.Delete(ctx, live, client.Preconditions{UID: &live.UID, ResourceVersion: &live.ResourceVersion})
	if apierrors.IsNotFound(err) {
		return result, nil
	}
	if err != nil {
		return result, fmt.Errorf("deleting the Thread after its ttl: %w", err)
	}
	log.FromContext(ctx).Info("Deleted the Thread, since its ttl has passed")
	return result, nil
}

// applied reports whether anything holds a manifest that it would make the Thread from again.
func applied(thread *v1alpha1.Thread) bool {
	marked := func(marks map[string]string) bool {
		for key := range marks {
			if key == corev1.LastAppliedConfigAnnotation || strings.Contains(key, "toolkit.fluxcd.io/") || strings.HasPrefix(key, "argocd.argoproj.io/") || strings.HasPrefix(key, "meta.helm.sh/") {
				return true
			}
		}
		return false
	}
	return marked(thread.Annotations) || marked(thread.Labels) || slices.ContainsFunc(thread.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		// The CLI applies only suspend and archived, and keeps no manifest.
		return entry.Operation == metav1.ManagedFieldsOperationApply && entry.Manager != v1alpha1.FieldManagerCLI
	})
}
