package thread

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

// patchFinalizers fails if the list has changed since it was read, but not if only the status has.
func (r *Reconciler) patchFinalizers(ctx context.Context, thread *v1alpha1.Thread, change func(client.Object, string) bool) error {
	before := slices.Clone(thread.Finalizers)
	if !change(thread, v1alpha1.Finalizer) {
		return nil
	}
	patch, err := json.Marshal([]map[string]any{
		{"op": "test", "path": "/metadata/uid", "value": thread.UID},
		{"op": "test", "path": "/metadata/finalizers", "value": before},
		{"op": "add", "path": "/metadata/finalizers", "value": thread.Finalizers},
	})
	if err != nil {
		return err
	}
	target := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: thread.Namespace, Name: thread.Name}}
	target.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Thread"))
	return r.Patch(ctx, target, client.RawPatch(types.JSONPatchType, patch))
}

// finalize only records a tombstone, so it needs no pod. The clean-up follows by itself.
func (r *Reconciler) finalize(ctx context.Context, thread *v1alpha1.Thread) error {
	r.Pools.Withdraw(client.ObjectKeyFromObject(thread))
	record, err := r.Store.RecordByUID(ctx, string(thread.UID))
	if err == nil {
		err = r.bury(ctx, record)
	}
	if ignoreMissing(err) != nil {
		return fmt.Errorf("deleting the conversation: %w", err)
	}
	if err := r.patchFinalizers(ctx, thread, controllerutil.RemoveFinalizer); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("removing the finalizer: %w", err)
	}
	return nil
}

func (r *Reconciler) bury(ctx context.Context, record store.Record) error {
	log.FromContext(ctx).Info("Deleting the conversation", "threadID", record.ID.String(), "claim", record.Claim)
	if err := r.Claims.Bury(ctx, record); err != nil || record.Claim != "" {
		return err
	}
	return r.changeUnplaced(ctx, record, (*session.Thread).Delete)
}

// orphan deals with a Thread that is gone. If it skipped its finalizer, a restore may bring it back, so its
// conversation and workspace stay, its running turn goes on to its end, and only its queue stops.
func (r *Reconciler) orphan(ctx context.Context, key types.NamespacedName) error {
	r.Pools.Withdraw(key)
	r.Status.Forget(key)
	record, err := r.Store.RecordByName(ctx, key.Namespace, key.Name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading the record of a Thread that is gone: %w", err)
	}
	if record.Deleted() {
		return nil
	}
	log.FromContext(ctx).Info("The Thread is gone without its finalizer; keeping its conversation", "threadID", record.ID.String(), "claim", record.Claim)
	if record.Claim == "" {
		return r.changeUnplaced(ctx, record, (*session.Thread).Orphan)
	}
	if host := r.Fleet.Host(record.Namespace, record.Claim); host != nil {
		host.Orphan(record.ID)
	}
	return nil
}

func (r *Reconciler) changeUnplaced(ctx context.Context, record store.Record, change func(*session.Thread)) error {
	draft, err := r.Assembler.Draft(ctx, record)
	if err != nil {
		return err
	}
	change(draft.Thread)
	return draft.Commit(ctx, "")
}
