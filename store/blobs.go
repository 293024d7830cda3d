package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"
	"time"
)

// blobPiece is how much of a file is written in one commit, so that a large file holds up no thread.
const blobPiece = 1 << 20

// Blob is a file in the store. One that was never completed has no name.
type Blob struct {
	id        int64
	Name      string
	CreatedAt time.Time
}

func scanBlob(rows *sql.Rows) (b Blob, err error) {
	var created int64
	err = rows.Scan(&b.id, &b.Name, &created)
	b.CreatedAt = time.UnixMilli(created)
	return b, err
}

const selectBlobs = `SELECT id, COALESCE(name, ''), created_at FROM blobs `

// Blob finds a whole file by its name.
func (s *Store) Blob(ctx context.Context, name string) (Blob, error) {
	return first(query(ctx, s, scanBlob, selectBlobs+`WHERE name = $1`, name))
}

// PutBlob stores a file, in the place of any other of that name.
func (s *Store) PutBlob(ctx context.Context, name string, content io.Reader) (err error) {
	id, buffer := randomID(), make([]byte, blobPiece)
	defer func() {
		if err != nil {
			err = errors.Join(err, s.deleteBlob(context.WithoutCancel(ctx), id))
		}
	}()
	err = s.exec(ctx, `INSERT INTO blobs (id, created_at) VALUES ($1, $2)`, id, time.Now().UnixMilli())
	for piece := 0; err == nil; piece++ {
		// Only the reader's own io.EOF means a whole file. io.ReadFull would hide a body that was cut short.
		filled := bytes.NewBuffer(buffer[:0])
		_, err = filled.ReadFrom(io.LimitReader(content, blobPiece-bytes.MinRead))
		if err != nil || filled.Len() == 0 {
			break
		}
		err = s.exec(ctx, `INSERT INTO blob_pieces (blob, piece, data) VALUES ($1, $2, $3)`, id, piece, filled.Bytes())
	}
	if err != nil {
		return err
	}
	return s.write(ctx, func(t tx) error {
		t.exec(`UPDATE blobs SET name = NULL WHERE name = $1`, name)
		t.exec(`UPDATE blobs SET name = $2 WHERE id = $1`, id, name)
		return nil
	})
}

// CopyBlob writes a file's content. It fails if the file is removed meanwhile.
func (s *Store) CopyBlob(ctx context.Context, to io.Writer, blob Blob) error {
	for piece := 0; ; piece++ {
		data, err := first(query(ctx, s, column[[]byte], `SELECT data FROM blob_pieces WHERE blob = $1 AND piece = $2`, blob.id, piece))
		if errors.Is(err, ErrNotFound) {
			_, err = first(query(ctx, s, scanBlob, selectBlobs+`WHERE id = $1 AND name IS NOT NULL`, blob.id))
			return err
		}
		if err == nil {
			_, err = to.Write(data)
		}
		if err != nil {
			return err
		}
	}
}

// PruneBlobs removes the files that are no longer wanted, and what was begun a day ago and never completed.
func (s *Store) PruneBlobs(ctx context.Context, unwanted func(Blob) bool) error {
	blobs, err := query(ctx, s, scanBlob, selectBlobs)
	for _, blob := range blobs {
		if err == nil && (blob.Name == "" && time.Since(blob.CreatedAt) > 24*time.Hour || blob.Name != "" && unwanted(blob)) {
			err = s.deleteBlob(ctx, blob.id)
		}
	}
	return err
}

func (s *Store) deleteBlob(ctx context.Context, id int64) error {
	err := s.exec(ctx, `UPDATE blobs SET name = NULL WHERE id = $1`, id)
	for removed := int64(1); removed > 0 && err == nil; {
		err = s.write(ctx, func(t tx) error {
			removed = t.count(`DELETE FROM blob_pieces WHERE blob = $1 AND piece IN (SELECT piece FROM blob_pieces WHERE blob = $1 LIMIT 4)`, id)
			return nil
		})
	}
	if err != nil {
		return err
	}
	return s.exec(ctx, `DELETE FROM blobs WHERE id = $1`, id)
}
