package thread

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/controllers/assembler"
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
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return client.IgnoreNotFound(r.patchFinalizers(ctx, thread, controllerutil.RemoveFinalizer))
}

func (r *Reconciler) bury(ctx context.Context, record store.Record) error {
	if err := r.Store.Tombstone(ctx, record.ID, time.Now()); err != nil {
		return err
	}
	deleted := &assembler.Intent{Spec: session.Spec{Deleted: true}}
	if host := r.Engine.Host(record.Namespace, record.Claim); host != nil {
		host.Sync(record.ID, deleted)
		r.Pools.Recheck(types.NamespacedName{Namespace: record.Namespace, Name: record.Provider}, record.Claim)
		return nil
	}
	draft, err := r.Engine.Draft(ctx, record, false)
	if err != nil {
		return err
	}
	draft.Apply(deleted)
	return draft.Commit(ctx, "")
}

// abandon deals with a Thread that is gone. If it skipped its finalizer, a restore may bring it back,
// so its conversation and workspace stay, and only its queue stops.
func (r *Reconciler) abandon(ctx context.Context, key types.NamespacedName) error {
	r.Pools.Withdraw(key)
	r.Status.forget(key)
	record, err := r.Store.RecordByName(ctx, key.Namespace, key.Name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if host := r.Engine.Host(key.Namespace, record.Claim); host != nil && !record.Deleted() {
		host.Sync(record.ID, &assembler.Intent{Spec: session.Spec{Suspend: true}})
	}
	return err
}
