package thread

import (
	"cmp"
	"context"
	"errors"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/controllers/assembler"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

const (
	reasonIDInUse    = "IDInUse"
	reasonCleaningUp = "CleaningUp"
)

// begin gives a Thread that the store has not seen its conversation: an earlier one, or a new one.
func (r *Reconciler) begin(ctx context.Context, thread *v1alpha1.Thread, provider *v1alpha1.Provider, wanted *assembler.Intent, result ctrl.Result) (ctrl.Result, error) {
	if thread.Spec.ID != "" {
		lock := thread.Namespace + "/" + thread.Spec.ID
		r.identities.LockKey(lock)
		defer func() { _ = r.identities.UnlockKey(lock) }()
	}
	neighbour := client.Object(thread)
	if provider != nil {
		neighbour = provider
	}
	namespaceUID, err := r.Namespaces.UID(ctx, neighbour)
	if err != nil {
		return result, err
	}
	record := store.Record{
		ID: store.NewThreadID(), Namespace: thread.Namespace, NamespaceUID: namespaceUID, Name: thread.Name, UID: string(thread.UID),
		SpecID: thread.Spec.ID, Provider: thread.Spec.ProviderRef.Name, CreatedAt: time.Now(),
	}
	earlier, obstacle, err := r.earlierRecord(ctx, thread, wanted.Spec.Entries)
	switch {
	case err != nil:
		return result, err
	case obstacle.Reason != "":
		wanted.Observe(assembler.View{Report: session.Report{Wait: obstacle}})
		return ctrl.Result{RequeueAfter: recheck}, nil
	case earlier != nil:
		record.ID, record.Claim, record.CreatedAt = earlier.ID, earlier.Claim, earlier.CreatedAt
		if err := r.Store.Adopt(ctx, record); err != nil {
			return result, err
		}
	default:
		// A status that names a conversation which the store lacks has outlived its store.
		if shown, err := store.ParseThreadID(thread.Status.ThreadID); err == nil {
			if _, err := r.Store.Record(ctx, shown); errors.Is(err, store.ErrNotFound) {
				record.ID = shown
			}
		}
	}
	return r.drive(ctx, placement{thread, provider, wanted, record, earlier == nil}, result)
}

// earlierRecord finds the conversation that a new Thread takes up, or says why it cannot yet.
func (r *Reconciler) earlierRecord(ctx context.Context, thread *v1alpha1.Thread, entries []session.Entry) (*store.Record, session.Problem, error) {
	if thread.Spec.ID != "" {
		record, err := r.Store.RecordBySpecID(ctx, thread.Namespace, thread.Spec.ID)
		if !errors.Is(err, store.ErrNotFound) {
			obstacle, holderErr := r.obstacle(ctx, thread, record)
			return &record, obstacle, cmp.Or(err, holderErr)
		}
	}
	record, err := r.Store.RecordByName(ctx, thread.Namespace, thread.Name)
	if errors.Is(err, store.ErrNotFound) || err == nil && record.Deleted() {
		return nil, session.Problem{}, nil
	} else if err != nil {
		return nil, session.Problem{}, err
	}
	// The earlier Thread of this name never went through its finalizer.
	draft, err := r.Engine.Draft(ctx, record, false)
	if err != nil {
		return nil, session.Problem{}, err
	}
	if record.Provider == thread.Spec.ProviderRef.Name && draft.Continues(entries) {
		return &record, session.Problem{}, nil
	}
	return nil, session.Problem{}, r.bury(ctx, record)
}

func (r *Reconciler) obstacle(ctx context.Context, thread *v1alpha1.Thread, record store.Record) (session.Problem, error) {
	holder := &v1alpha1.Thread{}
	err := r.Get(ctx, client.ObjectKey{Namespace: record.Namespace, Name: record.Name}, holder)
	switch {
	case client.IgnoreNotFound(err) != nil:
		return session.Problem{}, err
	case err == nil && string(holder.UID) == record.UID:
		return session.Problem{Reason: reasonIDInUse, Message: "Thread " + record.Name + " has the id " + record.SpecID}, nil
	case record.Provider != thread.Spec.ProviderRef.Name:
		return session.Problem{Reason: reasonIDInUse, Message: "the conversation with the id " + record.SpecID + " belongs to Provider " + record.Provider}, nil
	case record.Deleted() && record.Claim != "":
		return session.Problem{Reason: reasonCleaningUp, Message: "the workspace of the earlier Thread with this id is being freed"}, nil
	}
	return session.Problem{}, nil
}
