package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

const sqliteReaders = 4

// OpenSQLite opens the store in a file, which it makes or migrates as needed.
func OpenSQLite(ctx context.Context, path string) (*Store, error) {
	settings := url.Values{"_pragma": {
		"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)", "journal_size_limit(67108864)", "temp_store(MEMORY)",
	}}
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: path}).EscapedPath()+"?"+settings.Encode())
	if err != nil {
		return nil, fmt.Errorf("opening the store %s: %w", path, err)
	}
	db.SetMaxOpenConns(sqliteReaders + 1)
	db.SetMaxIdleConns(sqliteReaders + 1)
	if err := migrate(ctx, db, goose.DialectSQLite3, "sqlite"); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the store %s: %w", path, err), db.Close())
	}
	return newStore(db, func() (connection, error) {
		conn, err := db.Conn(context.Background())
		return &sqliteConn{conn: conn, prepared: map[string]*sql.Stmt{}}, err
	}), nil
}

// Backup writes a consistent copy of a SQLite store to a new file, while commits go on.
func (s *Store) Backup(ctx context.Context, path string) error {
	_, err := s.db.ExecContext(ctx, `VACUUM INTO $1`, path)
	return err
}

// Check says what is wrong with a SQLite store's file, if anything is.
func (s *Store) Check(ctx context.Context) error {
	verdict, err := first(query(ctx, s, column[string], `PRAGMA quick_check(1)`))
	if err == nil && verdict != "ok" {
		return errors.New(verdict)
	}
	return err
}

type sqliteConn struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	err      error
}

func (c *sqliteConn) statement(text string) *sql.Stmt {
	if c.err == nil && c.prepared[text] == nil {
		var statement *sql.Stmt
		statement, c.err = c.conn.PrepareContext(context.Background(), text)
		if c.err == nil {
			c.prepared[text] = statement
		}
	}
	return c.prepared[text]
}

func (c *sqliteConn) count(text string, args ...any) (changed int64) {
	statement := c.statement(text)
	if c.err != nil {
		return 0
	}
	var result sql.Result
	result, c.err = statement.Exec(args...)
	if c.err == nil {
		changed, c.err = result.RowsAffected()
	}
	return changed
}

func (c *sqliteConn) fetch(into []any, text string, args ...any) bool {
	statement := c.statement(text)
	if c.err != nil {
		return false
	}
	err := statement.QueryRow(args...).Scan(into...)
	if !errors.Is(err, sql.ErrNoRows) {
		c.err = err
	}
	return err == nil
}

func (c *sqliteConn) exec(text string, args ...any) { c.count(text, args...) }
func (c *sqliteConn) announce(ThreadID)             {}
func (c *sqliteConn) begin()                        { c.exec("BEGIN IMMEDIATE") }
func (c *sqliteConn) failure() error                { return c.err }

func (c *sqliteConn) commit() (tried bool) {
	tried = c.err == nil
	c.exec("COMMIT")
	return tried
}

func (c *sqliteConn) close() {
	// This fails only if no transaction is open.
	_, _ = c.conn.ExecContext(context.Background(), "ROLLBACK")
	for _, statement := range c.prepared {
		statement.Close()
	}
	c.conn.Close()
}
