package thread

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/controllers/assembler"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/fleet/podserver"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

// copyRecheck is how often a fork looks for the copy of its source's volume, which no watch shows.
const copyRecheck = 500 * time.Millisecond

var beingCopied = conversation.Passing(conversation.WaitForkSource, "the source's volume is being copied")

// awaitedSource indexes a fork that has no claim yet by its source, whose changes wake it.
func awaitedSource(object client.Object) []string {
	if thread := object.(*v1alpha1.Thread); thread.Spec.ForkFrom != nil && thread.Status.Claim == "" {
		return []string{thread.Spec.ForkFrom.ThreadRef.Name}
	}
	return nil
}

// forkReachChanged passes a Provider whose agent may now make a fork that it could not.
var forkReachChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	reach := func(object client.Object) string {
		if handshake := object.(*v1alpha1.Provider).Status.Handshake; handshake != nil {
			return handshake.Fork
		}
		return ""
	}
	return reach(e.ObjectOld) != reach(e.ObjectNew)
}}

// prepareFork makes the draft a fork once its source can be copied, and blocks it until then. A fork
// shares its source's claim, which is returned, unless that claim is exclusive. Then the source's pod
// uploads its volume first.
func (r *Reconciler) prepareFork(ctx context.Context, p placement, draft *assembler.Draft) (claim string, err error) {
	spec := &p.wanted.Spec
	from := p.thread.Spec.ForkFrom
	if spec.Blocked.Reason != "" || draft.Forking() {
		return "", nil
	}
	record, err := r.Store.RecordByName(ctx, p.thread.Namespace, from.ThreadRef.Name)
	if errors.Is(err, store.ErrNotFound) || err == nil && (record.Deleted() || record.NamespaceUID != p.record.NamespaceUID) {
		spec.Blocked = conversation.Passing(conversation.WaitForkSource, "Thread "+from.ThreadRef.Name+" does not exist")
		return "", nil
	} else if err != nil {
		return "", err
	}
	source, err := r.Assembler.Draft(ctx, record)
	if err != nil {
		return "", err
	}
	fork, obstacle := source.ForkPoint(from.Turn)
	if record.Provider != p.record.Provider {
		obstacle = conversation.Stalling(conversation.ReasonForkFailed, "a fork must have its source's Provider, "+record.Provider)
	} else if handshake := p.provider.Status.Handshake; obstacle.Reason == "" && handshake != nil {
		obstacle = fork.Unsupported(handshake.Fork)
	}
	if obstacle.Reason == "" {
		obstacle, err = r.copySnapshots(ctx, record.ID, p.record.ID, fork)
	}
	spec.Blocked = obstacle
	if err != nil || obstacle.Reason != "" {
		return "", err
	}
	if fork.Kept {
		draft.BeginAsFork(fork)
		return "", nil
	}
	host := r.Fleet.Host(record.Namespace, record.Claim)
	if host == nil {
		return "", errors.New("the source's claim is not open")
	}
	if !host.Claim().Exclusive {
		draft.BeginAsFork(fork)
		return record.Claim, nil
	}
	fork.Transfer = podserver.TransferID(record.ID, p.record.ID, fork.Version)
	arrived, err := r.Transfers.Has(ctx, fork.Transfer)
	switch export := source.Report().Export; {
	case err != nil:
		return "", err
	case arrived:
		draft.BeginAsFork(fork)
	case export.Transfer == fork.Transfer && export.Error != "":
		spec.Blocked = conversation.Stalling(conversation.ReasonForkFailed, "copying the source's volume: "+export.Error)
	default:
		spec.Blocked = beingCopied
		host.Export(record.ID, fork.Transfer)
	}
	return "", nil
}

// copySnapshots gives a fork what it needs from the store, so that it does not depend on its source.
func (r *Reconciler) copySnapshots(ctx context.Context, source, thread store.ThreadID, fork session.Fork) (conversation.Obstacle, error) {
	var err error
	if fork.Snapshot != nil {
		err = r.Store.CopySnapshot(ctx, source, thread, fork.Snapshot.Name)
	}
	if fork.Kept && err == nil {
		err = r.Store.CopySnapshot(ctx, source, thread, stream.KeptName)
	}
	if errors.Is(err, store.ErrNotFound) {
		return conversation.Stalling(conversation.ReasonForkFailed, "the store no longer has the source's files after turn "+fork.FilesAfter), nil
	}
	return conversation.Obstacle{}, err
}

// ExpireTransfers removes the copies of volumes that no fork waits for.
func (r *Reconciler) ExpireTransfers(ctx context.Context) error {
	return r.Transfers.Expire(ctx, func(fork store.ThreadID) bool {
		record, err := r.Store.Record(ctx, fork)
		if err != nil || record.Deleted() {
			return err != nil && !errors.Is(err, store.ErrNotFound)
		}
		draft, err := r.Assembler.Draft(ctx, record)
		return err != nil || draft.Fresh() || draft.Forking()
	})
}
