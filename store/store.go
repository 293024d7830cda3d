// Package store keeps threads, their events, and the commands and cursors of pods in SQL.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"github.com/jackc/pgx/v5"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/store/share"
)

// ErrNotFound reports a thread or a claim that the store does not have.
var ErrNotFound = errors.New("not in the store")

// Store is a connection to the store, in SQLite or PostgreSQL. It is safe for concurrent use.
type Store struct {
	db        *sql.DB
	prepared  sync.Map // query text to *sql.Stmt
	writer    *writer
	followers followers
	// largeChunks holds the large chunks that followers are reading.
	largeChunks *share.Pool[chunkKey, []event.Event]
	// postgres is nil for SQLite.
	postgres *pgx.ConnConfig
	// replica identifies this process in PostgreSQL notifications, so that it can ignore its own.
	replica string
}

func newStore(db *sql.DB, connect func() (connection, error)) *Store {
	return &Store{db: db, writer: startWriter(connect), largeChunks: share.NewPool[chunkKey, []event.Event](share.Limit, share.Patience)}
}

// Shared reports whether other replicas can use the store too.
func (s *Store) Shared() bool { return s.postgres != nil }

// Close waits for the write in progress.
func (s *Store) Close() error {
	s.writer.stop()
	return s.db.Close()
}

// query scans each row that a prepared query gives.
func query[T any](ctx context.Context, s *Store, scan func(*sql.Rows) (T, error), text string, args ...any) ([]T, error) {
	statement, ok := s.prepared.Load(text)
	if !ok {
		fresh, err := s.db.PrepareContext(ctx, text)
		if err != nil {
			return nil, fmt.Errorf("preparing a query of the store: %w", err)
		}
		statement, _ = s.prepared.LoadOrStore(text, fresh)
	}
	if s.Shared() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, serverPatience)
		defer cancel()
	} else {
		// Every query is short, and a context that can end costs SQLite's driver a goroutine.
		ctx = context.WithoutCancel(ctx)
	}
	rows, err := statement.(*sql.Stmt).QueryContext(ctx, args...)
	if err != nil {
		return nil, fmt.Errorf("querying the store: %w", err)
	}
	defer rows.Close()
	var found []T
	for rows.Next() {
		row, err := scan(rows)
		if err != nil {
			return nil, err
		}
		found = append(found, row)
	}
	return found, rows.Err()
}

func first[T any](found []T, err error) (T, error) {
	var none T
	if err != nil {
		return none, err
	}
	if len(found) == 0 {
		return none, ErrNotFound
	}
	return found[0], nil
}

func column[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}
