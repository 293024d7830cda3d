// Package store keeps threads, their events, and the commands and cursors of pods in SQL.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"sync"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

//go:embed migrations
var migrations embed.FS

// ErrNotFound reports a thread or a claim that the store does not have.
var ErrNotFound = errors.New("not in the store")

const readers = 4

// Store is safe for concurrent use.
type Store struct {
	db        *sql.DB
	prepared  sync.Map // query text to *sql.Stmt
	writer    *writer
	followers followers
}

// OpenSQLite opens the store in a file, which it makes or migrates as needed.
func OpenSQLite(ctx context.Context, path string) (*Store, error) {
	settings := url.Values{"_pragma": {
		"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)", "journal_size_limit(67108864)", "temp_store(MEMORY)",
	}}
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: path}).EscapedPath()+"?"+settings.Encode())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(readers + 1)
	db.SetMaxIdleConns(readers + 1)
	if err := migrate(ctx, db); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the store %s: %w", path, err), db.Close())
	}
	return &Store{db: db, writer: startWriter(db)}, nil
}

func migrate(ctx context.Context, db *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations/sqlite")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files)
	if err != nil {
		return err
	}
	current, latest, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > latest {
		return fmt.Errorf("it has format version %d, and this release knows up to %d; run a newer release", current, latest)
	}
	_, err = provider.Up(ctx)
	return err
}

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
			return nil, err
		}
		statement, _ = s.prepared.LoadOrStore(text, fresh)
	}
	// Every query is short, and a context that can end costs the driver a goroutine.
	rows, err := statement.(*sql.Stmt).QueryContext(context.WithoutCancel(ctx), args...)
	if err != nil {
		return nil, err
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
