package assembler

import (
	"time"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
)

// Assembler folds the deltas of all the threads of one bridge process. They
// share its id counters. It is not safe for concurrent use.
type Assembler struct {
	cfg     Config
	counter counters
	threads map[string]*Thread
	// The threads that have state, split by whether it can be forgotten.
	busy map[string]bool
	idle table[string, *Thread] // least recently used first
}

// New returns an Assembler whose threads are configured like cfg.
func New(cfg Config) *Assembler {
	if cfg.Prefix == "" {
		cfg.Prefix = randomPrefix()
	}
	return &Assembler{cfg: cfg, threads: map[string]*Thread{}, busy: map[string]bool{}}
}

// Thread returns a thread, for look-ups and for SetProviderThreadID.
func (a *Assembler) Thread(threadID string) *Thread {
	t := a.threads[threadID]
	if t == nil {
		cfg := a.cfg
		cfg.ThreadID = threadID
		t = NewThread(cfg)
		t.counter = &a.counter
		a.threads[threadID] = t
	}
	return t
}

// Fold applies one batch to a thread and appends all of its events to out.
// Past 256 threads, the one idle for longest forgets its id maps.
func (a *Assembler) Fold(out []event.Event, threadID string, deltas []protocol.Delta, at time.Time) []event.Event {
	t := a.Thread(threadID)
	out = t.Flush(t.Fold(out, deltas, at))
	a.idle.remove(threadID)
	delete(a.busy, threadID)
	for a.idle.len() > 0 && a.idle.len()+len(a.busy) >= maxThreadStates {
		a.idle.oldest.Value.reset()
		a.idle.unlink(a.idle.oldest)
	}
	if t.queue.len()+t.open.len()+t.streams.len()+t.grammar.openTurns.len() > 0 {
		a.busy[threadID] = true
	} else {
		a.idle.put(threadID, t, 0)
	}
	return out
}
