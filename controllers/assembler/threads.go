package assembler

import (
	"context"
	"errors"
	"math"
	"time"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/controllers/metrics"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

func restoreThread(ctx context.Context, from *store.Store, pod *session.Pod, id store.ThreadID) (*session.Thread, error) {
	saved, err := from.Load(ctx, id)
	if err != nil {
		return nil, err
	}
	var readErr error
	thread, err := pod.Host(id.String(), session.Saved{
		State: saved.State, Turns: saved.Turns, Fold: saved.Fold, LastSequence: saved.LastSequence,
		NewestFirst: func(yield func(event.Event) bool) {
			for e, err := range from.EventsBefore(ctx, id, math.MaxInt64) {
				if readErr = errors.Join(readErr, err); err != nil || !yield(e) {
					return
				}
			}
		},
	})
	return thread, errors.Join(err, readErr)
}

func threadID(thread *session.Thread) store.ThreadID {
	// Every hosted thread got its id from a ThreadID.
	id, _ := store.ParseThreadID(thread.ID())
	return id
}

func storeChange(change session.ThreadChange) store.ThreadChange {
	return store.ThreadChange{
		ID: threadID(change.Thread), Events: change.Events, State: change.State, Active: change.State != nil && change.Thread.Active(),
		Turns: change.Turns, Fold: change.Fold, ResetFold: change.ResetFold, Freed: change.Freed,
	}
}

func count(namespace, provider string, changes ...session.ThreadChange) {
	events := 0
	for _, change := range changes {
		events += len(change.Events)
		for _, turn := range change.Ended {
			metrics.Turns.WithLabelValues(namespace, provider, turn.Model, string(turn.State), turn.Reason).Inc()
			if !turn.StartedAt.IsZero() {
				metrics.StartLatency.WithLabelValues(namespace, provider).Observe(float64(turn.WaitedMs) / 1000)
			}
		}
		if used := change.Usage; used.TotalTokens() > 0 {
			for kind, tokens := range map[string]int64{"input": used.InputTokens, "cached_input": used.CachedInputTokens, "output": used.OutputTokens} {
				metrics.Tokens.WithLabelValues(namespace, provider, change.Model, kind).Add(float64(tokens))
			}
		}
	}
	if events > 0 {
		metrics.Events.WithLabelValues(namespace, provider).Add(float64(events))
	}
}

// Draft is a thread that is loaded outside any Host. If it has no claim, its one holder can change it.
type Draft struct {
	*session.Thread
	engine *Engine
	record store.Record
	isNew  bool
	pod    *session.Pod
	intent *Intent
}

// Draft loads a thread, or makes one that the store does not have yet.
func (e *Engine) Draft(ctx context.Context, record store.Record, isNew bool) (d *Draft, err error) {
	d = &Draft{engine: e, record: record, isNew: isNew}
	if d.pod, err = session.RestorePod(record.Provider, session.SavedPod{}, time.Now()); err != nil {
		return nil, err
	}
	if isNew {
		d.Thread, err = d.pod.Host(record.ID.String(), session.Saved{})
	} else {
		d.Thread, err = restoreThread(ctx, e.Store, d.pod, record.ID)
	}
	return d, err
}

// Apply gives the thread its intent.
func (d *Draft) Apply(intent *Intent) {
	d.intent = intent
	intent.applyTo(d.Thread)
	d.pod.Step()
}

// Commit saves the thread, and hands it to a claim's Host if one is named. A View follows.
func (d *Draft) Commit(ctx context.Context, claim string) error {
	change := session.ThreadChange{Thread: d.Thread}
	if taken := d.pod.Take().Threads; len(taken) > 0 {
		change = taken[0]
	}
	if d.record.Claim = claim; d.isNew || claim != "" || !change.Empty() {
		if err := d.engine.Store.CommitUnplaced(ctx, d.record, storeChange(change)); err != nil {
			return err
		}
		count(d.record.Namespace, d.record.Provider, change)
	}
	host := d.engine.Host(d.record.Namespace, claim)
	if host == nil || len(change.Notices) > 0 {
		d.intent.show(View{ID: d.record.ID, Report: d.Report(), Notices: change.Notices})
	}
	if host != nil {
		host.Sync(d.record.ID, d.intent)
	}
	return nil
}
