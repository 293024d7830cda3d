package assembler

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

// maxLoads is how many threads a cycle loads. A new manager is told of every idle one at once.
const maxLoads = 128

// applyIntents leaves to the next cycle those that would load too many threads.
func (d *driver) applyIntents(ctx context.Context, in inbox) (synced []store.ThreadID, err error) {
	room := len(d.threads) + maxLoads
	for id, intent := range in.intents {
		if len(d.threads) >= room && d.threads[id] == nil && in.exports[id] == "" && in.retired == nil {
			d.post(func(next *inbox) { next.sync(id, cmp.Or(next.intents[id], intent)) })
			continue
		}
		if err := d.change(ctx, id, func(thread *session.Thread) { d.apply(intent, thread) }); err != nil {
			return nil, err
		}
		synced = append(synced, id)
	}
	return synced, nil
}

// apply asks again for an intent that comes from a cache which is behind.
func (d *driver) apply(intent *Intent, thread *session.Thread) {
	if !thread.Outdated(&intent.Spec) {
		intent.applyTo(thread)
		return
	}
	delete(d.intents, threadID(thread))
	time.AfterFunc(pulse, func() { d.engine.WakeThread(types.NamespacedName{Namespace: d.claim.Namespace, Name: intent.Name}) })
}

// change loads a thread if need be. It passes over one that has left the claim meanwhile.
func (d *driver) change(ctx context.Context, id store.ThreadID, apply func(*session.Thread)) error {
	if d.threads[id] == nil {
		record, err := d.engine.Store.Record(ctx, id)
		if errors.Is(err, store.ErrNotFound) || err == nil && record.Claim != d.claim.Name {
			delete(d.intents, id)
			return nil
		}
		if err != nil {
			return err
		}
		if err := d.restore(ctx, id); err != nil {
			return err
		}
	}
	thread := d.threads[id]
	apply(thread.Thread)
	thread.stale, thread.urgent = true, true
	return nil
}

func (in *Intent) applyTo(thread *session.Thread) {
	thread.Sync(in.Spec)
	for id, response := range in.Responses {
		thread.Respond(id, response)
	}
}

func (in *Intent) show(view View) {
	if view.Report.Freed {
		view.Claim = ""
	}
	if view.Blocked = in.Spec.Blocked; in.Observe != nil {
		in.Observe(view)
	}
}
