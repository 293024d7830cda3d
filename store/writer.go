package store

import (
	"context"
	"errors"
	"fmt"
)

// maxGroup bounds how many writes share a transaction.
const maxGroup = 256

var errClosed = errors.New("the store is closed")

// A tx takes a write's statements. After one fails, the later ones do nothing.
type tx interface {
	// exec runs a statement. A connection may delay it until a result is needed, or until the commit.
	exec(text string, args ...any)
	// count gives how many rows the statement changed.
	count(text string, args ...any) int64
	// fetch scans the statement's one row, if it has one.
	fetch(into []any, text string, args ...any) (found bool)
	// announce tells the followers on other replicas, at the commit, that a thread has new events.
	announce(ThreadID)
}

// A connection is the writer's, which differs by database.
type connection interface {
	tx
	begin()
	// commit ends the transaction. It reports whether COMMIT was sent, in which case a failure leaves the outcome
	// unknown.
	commit() (tried bool)
	failure() error
	// close undoes a transaction that is open.
	close()
}

// A writer puts the writes that arrive during one commit into the next, so that they share its sync.
type writer struct {
	connect  func() (connection, error)
	conn     connection
	requests chan *write
	stopping chan struct{}
	stopped  chan struct{}
}

type write struct {
	apply func(tx) error
	done  chan error
}

func startWriter(connect func() (connection, error)) *writer {
	w := &writer{connect: connect, requests: make(chan *write), stopping: make(chan struct{}), stopped: make(chan struct{})}
	go w.run()
	return w
}

func (w *writer) stop() {
	close(w.stopping)
	<-w.stopped
}

// write returns once apply's changes are synced, or undone. It may call apply more than once.
func (s *Store) write(ctx context.Context, apply func(tx) error) error {
	request := &write{apply: apply, done: make(chan error, 1)}
	select {
	case s.writer.requests <- request:
		return <-request.done
	case <-s.writer.stopping:
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *writer) run() {
	defer close(w.stopped)
	defer w.disconnect()
	for {
		select {
		case request := <-w.requests:
			w.commit(w.gather(request))
		case <-w.stopping:
			return
		}
	}
}

func (w *writer) gather(head *write) []*write {
	group := []*write{head}
	for len(group) < maxGroup {
		select {
		case request := <-w.requests:
			group = append(group, request)
		default:
			return group
		}
	}
	return group
}

// commit runs a group of writes in one transaction. If that is undone it tries each half, so that only a
// faulty write fails.
func (w *writer) commit(group []*write) {
	undone, err := w.try(group)
	if err != nil {
		w.disconnect()
	}
	if undone && len(group) > 1 {
		w.commit(group[:len(group)/2])
		w.commit(group[len(group)/2:])
		return
	}
	for _, request := range group {
		request.done <- err
	}
}

func (w *writer) try(group []*write) (undone bool, err error) {
	if w.conn == nil {
		conn, err := w.connect()
		if err != nil {
			return false, fmt.Errorf("connecting to the store: %w", err)
		}
		w.conn = conn
	}
	w.conn.begin()
	for _, request := range group {
		if refusal := request.apply(w.conn); refusal != nil && w.conn.failure() == nil {
			return true, refusal
		}
	}
	if tried := w.conn.commit(); w.conn.failure() != nil {
		return !tried, fmt.Errorf("writing to the store: %w", w.conn.failure())
	}
	return false, nil
}

func (w *writer) disconnect() {
	if w.conn != nil {
		w.conn.close()
		w.conn = nil
	}
}

// exec runs one statement as a write, and returns once it is committed.
func (s *Store) exec(ctx context.Context, text string, args ...any) error {
	return s.write(ctx, func(t tx) error {
		t.exec(text, args...)
		return nil
	})
}
