package assembler

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"bobbin.dev/bobbin/fleet"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

// maxLoads is how many threads a cycle loads for their intents. A new manager is told of every idle one at once.
const maxLoads = 128

// keepIntents notes the latest word on each thread, for applyOrders and for the driver that may follow this one.
func (d *driver) keepIntents(work fleet.Work) {
	for id := range work.Deleted {
		d.dropIntent(id)
	}
	for id := range work.Orphaned {
		d.dropIntent(id)
	}
	for id, intent := range work.Intents {
		d.intents[id] = intent
		d.unapplied[id] = true
	}
}

func (d *driver) dropIntent(id store.ThreadID) {
	delete(d.intents, id)
	delete(d.unapplied, id)
}

// applyOrders gives the machine all that the cluster has said of threads. It returns those that the pool can
// stop holding a place for, since the load counts them from now on or they need none.
func (d *driver) applyOrders(ctx context.Context, work fleet.Work) (synced []store.ThreadID, err error) {
	for id := range work.Deleted {
		if err := d.refresh(ctx, id); err != nil {
			return nil, err
		}
		synced = append(synced, id)
	}
	for id := range work.Orphaned {
		if err := d.change(ctx, id, (*session.Thread).Orphan); err != nil {
			return nil, err
		}
		synced = append(synced, id)
	}
	room := len(d.threads) + maxLoads
	for id := range d.unapplied {
		if len(d.threads) >= room && d.threads[id] == nil && work.Exports[id] == "" {
			continue
		}
		delete(d.unapplied, id)
		if err := d.change(ctx, id, d.applyIntent); err != nil {
			return nil, err
		}
		synced = append(synced, id)
	}
	for id, transfer := range work.Exports {
		if err := d.change(ctx, id, func(thread *session.Thread) { thread.RequestExport(transfer) }); err != nil {
			return nil, err
		}
	}
	if work.Retire {
		for _, thread := range d.threads {
			thread.Free()
		}
	}
	return synced, nil
}

// applyIntent asks again for an intent that comes from a cache which is behind.
func (d *driver) applyIntent(thread *session.Thread) {
	id := threadID(thread)
	intent := d.intents[id]
	if !thread.Outdated(&intent.Spec) {
		apply(intent, thread)
		return
	}
	d.dropIntent(id)
	key := types.NamespacedName{Namespace: d.claim.Namespace, Name: intent.Name}
	d.assembler.Clock.AfterFunc(fleet.Pulse, func() { d.assembler.WakeThread(key) })
}

func apply(intent *fleet.Intent, thread *session.Thread) {
	thread.Sync(intent.Spec)
	for id, response := range intent.Responses {
		thread.Respond(id, response)
	}
}
