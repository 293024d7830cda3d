package assembler

import (
	"context"
	"slices"
	"time"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/controllers/metrics"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

// maxIdleTicks is how many ticks of an idle pod go by without a commit.
const maxIdleTicks = 3600

// A driver is a Host's state under one lease.
type driver struct {
	*Host
	lease   store.Lease
	pod     *session.Pod
	threads map[store.ThreadID]*hosted
	// outbox has the frames of the commands that the journal has not shown.
	outbox       []store.Command
	commandsDone uint64
	cursor       uint64
	idleTicks    int
	load         *session.Load
	rhythm       rhythm
}

type hosted struct {
	*session.Thread
	// stale says that the thread has changed since its last View, and urgent that more than its text has.
	stale, urgent bool
	viewedAt      time.Time
	notices       []session.Notice
	base          store.Base
}

func loadDriver(ctx context.Context, h *Host) (*driver, error) {
	acquired, err := h.engine.Store.Acquire(ctx, h.claim)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	h.ownership = ownership{local: true, epoch: acquired.Epoch}
	h.mu.Unlock()
	d := &driver{Host: h, lease: acquired.Lease, cursor: acquired.Cursor, outbox: acquired.Commands, threads: map[store.ThreadID]*hosted{}}
	if d.pod, err = session.RestorePod(h.claim.Provider, session.SavedPod(acquired.ClaimState), time.Now()); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *driver) restore(ctx context.Context, id store.ThreadID) error {
	thread, err := restoreThread(ctx, d.engine.Store, d.pod, id)
	if err == nil {
		d.threads[id] = &hosted{Thread: thread}
	}
	return err
}

func (d *driver) hasThreads() bool { return len(d.threads) > 0 }

func (d *driver) cycle(ctx context.Context, in inbox) error {
	began := time.Now()
	d.pod.SetTime(began)
	lapsed := in.resync && d.load != nil
	if in.resync {
		if err := d.catchUp(ctx, &in); err != nil {
			return err
		}
	}
	ingested := d.ingest()
	var cursor uint64
	if in.conn != nil {
		cursor = d.connect(in.conn, in.facts)
	}
	// Comparing settings costs more than a token does, and they cannot have changed without a reason.
	if in.informed || in.resync || in.conn != nil {
		d.pod.Configure(in.facts.Config)
	}
	d.applyFacts(in.facts)
	synced, err := d.applyIntents(ctx, in)
	if err != nil {
		return err
	}
	for id, transfer := range in.exports {
		if err := d.change(ctx, id, func(thread *session.Thread) { thread.RequestExport(transfer) }); err != nil {
			return err
		}
	}
	if in.retired != nil {
		d.freeDeleted()
	}
	d.pod.Step()

	changes := d.pod.Take()
	d.idleTicks += ingested.ticks
	// A pod that is shutting down waits for its last tick to be acknowledged too. After a lapse, only a
	// commit shows whether the store still has the last one.
	due := changes.Needed || in.conn != nil || lapsed || ingested.others > 0 || d.idleTicks > maxIdleTicks || ingested.ticks > 0 && (d.load == nil || !d.load.Ready)
	var fresh []store.Command
	if due {
		if fresh, err = d.commit(ctx, changes, time.Since(began)); err != nil {
			return err
		}
		if ingested.others > 0 {
			metrics.IngestLag.WithLabelValues(d.claim.Namespace, d.claim.Provider).Observe(time.Since(ingested.oldest).Seconds())
		}
	}
	switch {
	case d.conn == nil:
	case d.conn == in.conn:
		d.conn.welcome(cursor, d.outbox)
	case due:
		d.conn.confirm(changes.Cursor, fresh)
	}
	d.report(changes.Threads, synced)
	return nil
}

type ingested struct {
	ticks, others int
	oldest        time.Time
}

// ingest applies what the stream has received, even if it has closed since.
func (d *driver) ingest() (took ingested) {
	if d.conn == nil {
		return took
	}
	frames, open := d.conn.take()
	for _, frame := range frames {
		if frame.secrets != nil {
			d.pod.SetSecrets(frame.secrets)
			d.capture.setSecrets(frame.secrets, false)
		}
		for _, record := range frame.records {
			d.capture.add(record)
			if d.pod.Apply(record); record.Kind == stream.KindTick {
				took.ticks++
			} else if took.others++; took.others == 1 {
				took.oldest = record.Time
			}
		}
	}
	if !open {
		d.conn = nil
		d.pod.Disconnect()
	}
	return took
}

func (d *driver) connect(conn *connection, facts PodFacts) uint64 {
	cursor, ok := d.pod.Connect(conn.pod, conn.hello)
	if !ok || conn.pod.UID == facts.LostUID {
		conn.close("this pod was replaced")
		return 0
	}
	d.conn.close("the pod connected again")
	d.conn = conn
	d.capture.setSecrets(conn.hello.Secrets, cursor == 0)
	return cursor
}

func (d *driver) applyFacts(facts PodFacts) {
	d.pod.Drain(facts.DrainUID)
	d.pod.Explain(facts.Explanation)
	if facts.LostUID == "" {
		return
	}
	d.pod.Lose(facts.LostUID, facts.LostCause)
	if d.conn != nil && d.conn.pod.UID == facts.LostUID {
		d.conn.close("this pod is gone")
		d.conn = nil
	}
}

// freeDeleted is for a claim that no thread needs, so all that it has are deleted.
func (d *driver) freeDeleted() {
	for _, thread := range d.threads {
		thread.Sync(session.Spec{Deleted: true})
		thread.Free()
	}
}

// commit gives the commands that may now be sent.
func (d *driver) commit(ctx context.Context, changes session.Changes, folding time.Duration) ([]store.Command, error) {
	batch := store.Batch{ClaimState: store.ClaimState(changes.SavedPod), From: d.cursor, Threads: make([]store.ThreadChange, 0, len(changes.Threads))}
	for _, command := range changes.Commands {
		frame, err := stream.JSONFrame(stream.FrameCommand, command)
		if err != nil {
			return nil, err
		}
		batch.Commands = append(batch.Commands, store.Command{Number: command.Number, Data: frame})
	}
	if changes.CommandsDone != d.commandsDone {
		batch.CommandsDone = changes.CommandsDone
	}
	for _, change := range changes.Threads {
		if !change.Empty() {
			stored := storeChange(change)
			stored.Base = &d.threads[stored.ID].base
			batch.Threads = append(batch.Threads, stored)
		}
	}
	if err := d.engine.Store.Commit(ctx, d.lease, batch); err != nil {
		return nil, err
	}
	d.rhythm.committed(batch, folding)
	d.cursor, d.commandsDone, d.idleTicks = batch.Cursor, changes.CommandsDone, 0
	d.outbox = slices.DeleteFunc(append(d.outbox, batch.Commands...), func(c store.Command) bool { return c.Number <= d.commandsDone })
	return batch.Commands, nil
}
