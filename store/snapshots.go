package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"time"

	"bobbin.dev/bobbin/bridgepod/stream"
)

// A thread keeps its newest snapshots, up to these limits. It always keeps the two newest, since the very
// newest may be one whose pod was lost before the thread heard of it.
const (
	MaxSnapshots     = 100
	MaxSnapshotBytes = 256 << 20
	alwaysKept       = 2
)

func snapshotBlob(thread ThreadID, name string) string {
	return "snapshot:" + thread.String() + ":" + name
}

// Snapshot finds the content of one of a thread's snapshots.
func (s *Store) Snapshot(ctx context.Context, thread ThreadID, name string) (Blob, error) {
	return s.Blob(ctx, snapshotBlob(thread, name))
}

// PutSnapshot stores one, in the place of any other of that name, and removes those that are past the limits.
func (s *Store) PutSnapshot(ctx context.Context, thread ThreadID, name string, content io.Reader) error {
	// The row comes first, so that retention finds the content whatever happens next.
	err := s.exec(ctx, `INSERT INTO snapshots (thread, name, size, created_at) VALUES ($1, $2, -1, $3) ON CONFLICT (thread, name) DO NOTHING`,
		thread, name, time.Now().UnixMicro())
	if err != nil {
		return fmt.Errorf("recording the snapshot: %w", err)
	}
	counted := &countingReader{Reader: content}
	if err := s.PutBlob(ctx, snapshotBlob(thread, name), counted); err != nil {
		return fmt.Errorf("storing the snapshot: %w", err)
	}
	if err := s.exec(ctx, `UPDATE snapshots SET size = $3 WHERE thread = $1 AND name = $2`, thread, name, counted.size); err != nil {
		return fmt.Errorf("recording the snapshot's size: %w", err)
	}
	return s.trimSnapshots(ctx, thread)
}

// CopySnapshot gives a fork one of its source's, under the same name.
func (s *Store) CopySnapshot(ctx context.Context, source, fork ThreadID, name string) error {
	if _, err := s.Snapshot(ctx, fork, name); !errors.Is(err, ErrNotFound) {
		return err
	}
	blob, err := s.Snapshot(ctx, source, name)
	if err != nil {
		return err
	}
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() { writer.CloseWithError(s.CopyBlob(ctx, writer, blob)) }()
	return s.PutSnapshot(ctx, fork, name, reader)
}

type snapshotRow struct {
	name string
	// size is negative until the content is whole.
	size int64
}

func (s *Store) snapshotRows(ctx context.Context, thread ThreadID) ([]snapshotRow, error) {
	scan := func(rows *sql.Rows) (row snapshotRow, err error) {
		err = rows.Scan(&row.name, &row.size)
		return row, err
	}
	return query(ctx, s, scan, `SELECT name, size FROM snapshots WHERE thread = $1 ORDER BY created_at DESC`, thread)
}

func (s *Store) trimSnapshots(ctx context.Context, thread ThreadID) error {
	rows, err := s.snapshotRows(ctx, thread)
	if err != nil {
		return fmt.Errorf("listing the thread's snapshots: %w", err)
	}
	count, bytes := 0, int64(0)
	for _, row := range rows {
		if row.name == stream.KeptName || row.size < 0 {
			continue
		}
		count++
		bytes += row.size
		if count > alwaysKept && (count > MaxSnapshots || bytes > MaxSnapshotBytes) {
			if err := s.deleteSnapshot(ctx, thread, row.name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) deleteSnapshot(ctx context.Context, thread ThreadID, name string) error {
	blob, err := s.Snapshot(ctx, thread, name)
	if err == nil {
		err = s.deleteBlob(ctx, blob.id)
	}
	if err != nil && !errors.Is(err, ErrNotFound) {
		return fmt.Errorf("removing a snapshot: %w", err)
	}
	return s.exec(ctx, `DELETE FROM snapshots WHERE thread = $1 AND name = $2`, thread, name)
}

// expireSnapshots removes those of the threads that were deleted before a time.
func (s *Store) expireSnapshots(ctx context.Context, cutoff int64) error {
	ids, err := query(ctx, s, column[ThreadID], `SELECT DISTINCT thread FROM snapshots JOIN threads ON threads.id = thread
		WHERE deleted_at > 0 AND deleted_at < $1 AND claim = ''`, cutoff)
	if err != nil {
		return fmt.Errorf("finding the snapshots that are past retention: %w", err)
	}
	for _, id := range ids {
		rows, err := s.snapshotRows(ctx, id)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if err := s.deleteSnapshot(ctx, id, row.name); err != nil {
				return err
			}
		}
	}
	return nil
}

type countingReader struct {
	io.Reader
	size int64
}

func (c *countingReader) Read(buffer []byte) (int, error) {
	n, err := c.Reader.Read(buffer)
	c.size += int64(n)
	return n, err
}
