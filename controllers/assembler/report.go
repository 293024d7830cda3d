package assembler

import (
	"reflect"
	"time"

	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

// report tells of state changes at once, and of streamed text once a pulse. It drops the threads that
// have nothing going on.
func (d *driver) report(changes []session.ThreadChange, synced []store.ThreadID) {
	load := d.pod.Load()
	loadChanged := d.load == nil || !reflect.DeepEqual(load, *d.load)
	// What a thread waits for depends on whether its pod is ready.
	readyChanged := d.load == nil || load.Ready != d.load.Ready
	if d.load = &load; loadChanged || len(synced) > 0 {
		d.reportState(ClaimState{Load: load, Synced: synced})
	}
	count(d.claim.Namespace, d.claim.Provider, changes...)
	for _, change := range changes {
		thread := d.threads[threadID(change.Thread)]
		thread.notices = append(thread.notices, change.Notices...)
		thread.stale = thread.stale || !change.Empty()
		thread.urgent = thread.urgent || change.State != nil
	}
	now := time.Now()
	for id, thread := range d.threads {
		intent, active := d.intents[id], thread.Active()
		if intent != nil && (readyChanged || thread.stale && (thread.urgent || !active || now.Sub(thread.viewedAt) >= pulse)) {
			intent.show(View{ID: id, Claim: d.claim.Name, Report: thread.Report(), Notices: thread.notices})
			thread.stale, thread.urgent, thread.viewedAt, thread.notices = false, false, now, nil
		}
		if !active {
			d.pod.Forget(thread.Thread)
			delete(d.threads, id)
			delete(d.intents, id)
		}
	}
}
