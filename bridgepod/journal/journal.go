// Package journal keeps a pod's records on disk until the manager has acknowledged them.
package journal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"bobbin.dev/bobbin/bridgepod/stream"
)

const (
	minLimit = 4 << 10
	// keptBuffer is the largest buffer that outlives the record it was grown for.
	keptBuffer = 512 << 10
)

// Journal is a sequence of records in segment files. It is safe for concurrent use.
type Journal struct {
	dir   string
	limit int64

	mu        sync.Mutex
	stateFile *os.File
	state     state
	segments  []*segment // never empty; the last is written to
	active    *os.File   // nil if the last segment is held in memory
	size      int64
	held      int64 // how much of size is in memory
	next      uint64
	last      uint64
	lastTime  time.Time
	buffer    []byte
	failure   error
	appended  signal
	freed     signal

	waiters      int
	waitingSince time.Time
	paused       time.Duration
}

// Append adds a record, even to a full journal: a writer that can be slowed calls WaitRoom first.
// After one failure to write, every call fails.
func (j *Journal) Append(kind stream.Kind, data []byte) error {
	if len(data) >= stream.MaxFrame-stream.RecordHeaderSize {
		return fmt.Errorf("a record of %d bytes is too long for the journal", len(data))
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.failure == nil {
		if err := j.write(kind, data); err != nil {
			j.failure = fmt.Errorf("writing the journal: %w", err)
		}
	}
	return j.failure
}

func (j *Journal) write(kind stream.Kind, data []byte) error {
	now := time.Now()
	if kind == stream.KindRunStarted {
		j.paused = 0
		j.waitingSince = now
	}
	paused := j.paused
	if j.waiters > 0 {
		paused += now.Sub(j.waitingSince)
	}
	encoded := stream.AppendRecord(j.buffer[:0], stream.Record{Offset: j.next, Time: now, Paused: paused, Kind: kind, Data: data})
	if cap(encoded) <= keptBuffer {
		j.buffer = encoded
	}
	if err := j.extend(encoded); err != nil {
		return err
	}
	if kind == stream.KindRunStarted || kind == stream.KindRunExited {
		if err := j.syncRun(kind == stream.KindRunStarted); err != nil {
			return err
		}
	}
	j.last = j.next
	j.lastTime = now
	j.next++
	// A command's record travels with its answer, or with the next tick, and so costs no commit of its own.
	// A full journal takes neither until this record is acknowledged.
	if kind != stream.KindCommand || j.full() {
		j.appended.fire()
	}
	if j.tail().complete(j.limit, now) {
		return j.startSegment()
	}
	return nil
}

// syncRun syncs a run's start or end before anyone can read it, so that each run ends even if the node
// loses power.
func (j *Journal) syncRun(started bool) error {
	if j.active != nil {
		if err := j.active.Sync(); err != nil {
			return err
		}
	}
	// An end that is only in memory must be written again after a restart.
	j.state.inRun = started || j.active == nil
	return errors.Join(j.state.write(j.stateFile), j.stateFile.Sync())
}

// Acknowledge drops the segments that hold nothing after offset.
func (j *Journal) Acknowledge(offset uint64) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if offset >= j.next {
		return fmt.Errorf("offset %d was acknowledged, but the journal ends at %d", offset, j.next-1)
	}
	if offset > j.state.acknowledged {
		j.state.acknowledged = offset
		if err := j.state.write(j.stateFile); err != nil {
			return err
		}
	}
	defer j.freed.fire()
	for len(j.segments) > 1 && j.segments[0].last <= offset {
		if err := j.dropFirstSegment(); err != nil {
			return err
		}
	}
	return nil
}

// Acknowledged is the highest offset that was ever acknowledged.
func (j *Journal) Acknowledged() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.state.acknowledged
}

// Full reports whether the journal has reached its limit, or that of what it holds in memory.
func (j *Journal) Full() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.full()
}

func (j *Journal) full() bool { return j.size >= j.limit || j.held >= maxHeld }

// Backlog is the size of the segments that hold a record which is not acknowledged.
func (j *Journal) Backlog() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.state.acknowledged >= j.last {
		return 0
	}
	return j.size
}

// Quiet is how long the journal has gone without a record. It is zero while a writer is being slowed.
func (j *Journal) Quiet() time.Duration {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.waiters > 0 {
		return 0
	}
	return time.Since(j.lastTime)
}

// WaitRoom returns when the journal is not full or ctx is done. The wait counts as the run's pause.
func (j *Journal) WaitRoom(ctx context.Context) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.full() {
		return
	}
	j.waiters++
	if j.waiters == 1 {
		j.waitingSince = time.Now()
	}
	for j.full() && ctx.Err() == nil {
		j.freed.wait(ctx, &j.mu)
	}
	j.waiters--
	if j.waiters == 0 {
		j.paused += time.Since(j.waitingSince)
	}
}

// WaitAcknowledged returns when all that the journal holds now is acknowledged, or ctx is done.
func (j *Journal) WaitAcknowledged(ctx context.Context) {
	j.mu.Lock()
	defer j.mu.Unlock()
	last := j.last
	for j.state.acknowledged < last && ctx.Err() == nil {
		j.freed.wait(ctx, &j.mu)
	}
}

// Close releases the journal's files.
func (j *Journal) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.active == nil {
		return j.stateFile.Close()
	}
	return errors.Join(j.active.Close(), j.stateFile.Close())
}

// signal is a condition variable whose wait ends with a context. Its owner's lock guards it.
type signal struct{ fired chan struct{} }

func (s *signal) fire() {
	if s.fired != nil {
		close(s.fired)
		s.fired = nil
	}
}

func (s *signal) wait(ctx context.Context, held sync.Locker) {
	if s.fired == nil {
		s.fired = make(chan struct{})
	}
	fired := s.fired
	held.Unlock()
	defer held.Lock()
	select {
	case <-fired:
	case <-ctx.Done():
	}
}
