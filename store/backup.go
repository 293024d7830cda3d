package store

import "context"

// Backup writes a consistent copy of a SQLite store to a new file, while commits go on.
func (s *Store) Backup(ctx context.Context, path string) error {
	_, err := s.db.ExecContext(ctx, `VACUUM INTO $1`, path)
	return err
}
