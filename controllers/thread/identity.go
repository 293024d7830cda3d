package thread

import (
	"context"
	"errors"
	"fmt"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/controllers/intent"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/fleet"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

const (
	reasonIDInUse    = "IDInUse"
	reasonCleaningUp = "CleaningUp"
)

// An inheritance is the earlier conversation that a new Thread takes up, or why it cannot yet. Its zero value
// means a new conversation.
type inheritance struct {
	earlier  *store.Record
	obstacle conversation.Obstacle
}

// begin gives a Thread that the store has not seen its conversation: an earlier one, or a new one.
func (r *Reconciler) begin(ctx context.Context, p placement, result ctrl.Result) (ctrl.Result, error) {
	thread := p.thread
	if thread.Spec.ID != "" {
		lock := thread.Namespace + "/" + thread.Spec.ID
		r.identities.LockKey(lock)
		defer func() { _ = r.identities.UnlockKey(lock) }()
	}
	neighbour := client.Object(thread)
	if p.provider != nil {
		neighbour = p.provider
	}
	namespaceUID, err := r.Namespaces.UID(ctx, neighbour)
	if err != nil {
		return result, err
	}
	p.record = store.Record{
		ID: store.NewThreadID(), Namespace: thread.Namespace, NamespaceUID: namespaceUID, Name: thread.Name, UID: string(thread.UID),
		SpecID: thread.Spec.ID, Provider: thread.Spec.ProviderRef.Name, CreatedAt: r.Clock.Now(),
	}
	found, err := r.inherit(ctx, p)
	switch {
	case err != nil:
		return result, fmt.Errorf("looking for an earlier conversation: %w", err)
	case found.obstacle.Reason != "":
		p.wanted.Observer.Show(fleet.View{Blocked: found.obstacle})
		return ctrl.Result{RequeueAfter: recheck}, nil
	case found.earlier != nil:
		p.record.ID = found.earlier.ID
		p.record.Claim = found.earlier.Claim
		p.record.CreatedAt = found.earlier.CreatedAt
		if err := r.Store.Adopt(ctx, p.record); err != nil {
			return result, fmt.Errorf("taking up conversation %s: %w", p.record.ID, err)
		}
		log.FromContext(ctx).Info("Took up an earlier conversation", "threadID", p.record.ID.String(), "claim", p.record.Claim)
	default:
		p.isNew = true
		// A status that names a conversation which the store lacks has outlived its store.
		if shown, err := store.ParseThreadID(thread.Status.ThreadID); err == nil {
			if _, err := r.Store.Record(ctx, shown); errors.Is(err, store.ErrNotFound) {
				p.record.ID = shown
			}
		}
	}
	return r.drive(ctx, p, result)
}

func (r *Reconciler) inherit(ctx context.Context, p placement) (inheritance, error) {
	if p.thread.Spec.ID != "" {
		found, err := r.inheritByID(ctx, p)
		if err != nil || found != (inheritance{}) {
			return found, err
		}
	}
	return r.inheritByName(ctx, p)
}

func (r *Reconciler) inheritByID(ctx context.Context, p placement) (inheritance, error) {
	record, err := r.Store.RecordBySpecID(ctx, p.thread.Namespace, p.thread.Spec.ID)
	if err != nil {
		return inheritance{}, ignoreMissing(err)
	}
	if record.NamespaceUID != p.record.NamespaceUID {
		found, err := r.inheritByEntries(ctx, p, record)
		if err != nil || found.earlier == nil {
			return found, err
		}
	}
	holder := &v1alpha1.Thread{}
	err = r.Get(ctx, client.ObjectKey{Namespace: record.Namespace, Name: record.Name}, holder)
	switch {
	case client.IgnoreNotFound(err) != nil:
		return inheritance{}, err
	case err == nil && string(holder.UID) == record.UID:
		return inheritance{obstacle: conversation.Stalling(reasonIDInUse, "Thread "+record.Name+" has the id "+record.SpecID)}, nil
	case record.Provider != p.record.Provider:
		return inheritance{obstacle: conversation.Stalling(reasonIDInUse, "the conversation with the id "+record.SpecID+" belongs to Provider "+record.Provider)}, nil
	case record.Deleted() && record.Claim != "":
		return inheritance{obstacle: conversation.Passing(reasonCleaningUp, "the workspace of the earlier Thread with this id is being freed")}, nil
	}
	return inheritance{earlier: &record}, nil
}

// inheritByName is for an earlier Thread of the same name that never went through its finalizer. If the new
// one is not its continuation, it is deleted now.
func (r *Reconciler) inheritByName(ctx context.Context, p placement) (inheritance, error) {
	record, err := r.Store.RecordByName(ctx, p.thread.Namespace, p.thread.Name)
	if err != nil || record.Deleted() {
		return inheritance{}, ignoreMissing(err)
	}
	found, err := r.inheritByEntries(ctx, p, record)
	if err != nil || found != (inheritance{}) {
		return found, err
	}
	return inheritance{}, r.bury(ctx, record)
}

// inheritByEntries goes by the turns that a conversation has delivered. Anybody may have made a namespace with
// the name of a deleted one, so there the Thread must show that it knows one of the prompts.
func (r *Reconciler) inheritByEntries(ctx context.Context, p placement, record store.Record) (inheritance, error) {
	if record.Provider != p.record.Provider {
		return inheritance{}, nil
	}
	draft, err := r.Assembler.Draft(ctx, record)
	if err != nil {
		return inheritance{}, err
	}
	// Unlike the intent's, these have the text of prompts that a restored status shows as sent.
	entries, err := intent.Entries(ctx, r, p.thread, conversation.Shown{})
	if err != nil {
		return inheritance{}, err
	}
	switch kinship := draft.Kinship(entries); {
	case kinship == session.Unrelated:
		return inheritance{}, nil
	case kinship == session.Proven || record.NamespaceUID == p.record.NamespaceUID:
		return inheritance{earlier: &record}, nil
	case kinship == session.Unreadable:
		const message = "a ConfigMap that one of its turns names cannot be read, so it is not known whether that turn has run"
		return inheritance{obstacle: conversation.Passing(intent.ReasonInputMissing, message)}, nil
	}
	return inheritance{}, nil
}

func ignoreMissing(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}
