package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
)

// maxGroup bounds how many writes share a transaction.
const maxGroup = 256

var errClosed = errors.New("the store is closed")

// A writer puts the writes that arrive during one commit into the next, so that they share its sync.
type writer struct {
	db       *sql.DB
	tx       *tx
	requests chan *write
	stopping chan struct{}
	stopped  chan struct{}
}

type write struct {
	apply func(*tx) error
	done  chan error
}

func startWriter(db *sql.DB) *writer {
	w := &writer{db: db, requests: make(chan *write), stopping: make(chan struct{}), stopped: make(chan struct{})}
	go w.run()
	return w
}

func (w *writer) stop() {
	close(w.stopping)
	<-w.stopped
}

// write returns once apply's changes are synced, or undone. It may call apply more than once.
func (s *Store) write(ctx context.Context, apply func(*tx) error) error {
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

// commit fails only the write that is at fault, and tries the others again without it.
func (w *writer) commit(group []*write) {
	for len(group) > 0 {
		culprit, err := w.try(group)
		if err != nil {
			w.disconnect()
		}
		if culprit < 0 {
			for _, request := range group {
				request.done <- err
			}
			return
		}
		group[culprit].done <- err
		group = slices.Delete(group, culprit, culprit+1)
	}
}

func (w *writer) try(group []*write) (culprit int, err error) {
	if w.tx == nil {
		conn, err := w.db.Conn(context.Background())
		if err != nil {
			return -1, err
		}
		w.tx = &tx{conn: conn, prepared: map[string]*sql.Stmt{}}
	}
	if w.tx.exec("BEGIN IMMEDIATE"); w.tx.err != nil {
		return -1, w.tx.err
	}
	for i, request := range group {
		refusal := request.apply(w.tx)
		if w.tx.err != nil {
			return i, w.tx.err
		}
		if refusal != nil {
			return i, refusal
		}
	}
	w.tx.exec("COMMIT")
	return -1, w.tx.err
}

func (w *writer) disconnect() {
	if w.tx == nil {
		return
	}
	// This fails only if no transaction is open.
	_, _ = w.tx.conn.ExecContext(context.Background(), "ROLLBACK")
	for _, statement := range w.tx.prepared {
		statement.Close()
	}
	w.tx.conn.Close()
	w.tx = nil
}

// A tx is the writer's connection. After a statement fails, the later ones do nothing.
type tx struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	err      error
}

// exec returns how many rows the statement changed.
func (t *tx) exec(text string, args ...any) int64 {
	if t.err != nil {
		return 0
	}
	changed, err := t.run(text, args)
	if err != nil {
		t.err = fmt.Errorf("writing to the store: %w", err)
	}
	return changed
}

func (t *tx) run(text string, args []any) (changed int64, err error) {
	statement := t.prepared[text]
	if statement == nil {
		if statement, err = t.conn.PrepareContext(context.Background(), text); err != nil {
			return 0, err
		}
		t.prepared[text] = statement
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
