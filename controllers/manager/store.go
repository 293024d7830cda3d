package manager

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"bobbin.dev/bobbin/store"
)

const (
	// dsnVar, if it is set, chooses PostgreSQL. It is no flag, since it holds a password.
	dsnVar = "BOBBIN_POSTGRES_DSN"
	maxDSN = 64 << 10

	storeFile = "bobbin.db"
	// restoredFile is a backup that replaces the store at the next start.
	restoredFile = "restored.db"
)

func openStore(ctx context.Context, dataDir string) (*store.Store, error) {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return nil, fmt.Errorf("making the data folder: %w", err)
	}
	if dsn, set := os.LookupEnv(dsnVar); set {
		return store.OpenPostgres(ctx, dsn)
	}
	if err := swapInRestored(dataDir); err != nil {
		return nil, fmt.Errorf("putting the restored store in place: %w", err)
	}
	return store.OpenSQLite(ctx, filepath.Join(dataDir, storeFile))
}

// swapInRestored keeps the store that it replaces, with its log, as replaced.db.
func swapInRestored(dataDir string) error {
	restored := filepath.Join(dataDir, restoredFile)
	live := filepath.Join(dataDir, storeFile)
	if _, err := os.Stat(restored); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if err := os.Rename(live+suffix, filepath.Join(dataDir, "replaced.db"+suffix)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.Rename(restored, live)
}

// Maintain runs a command on the SQLite store in a folder.
func Maintain(ctx context.Context, args []string, dataDir string, in io.Reader, out io.Writer) error {
	switch command := strings.Join(args, " "); command {
	case "restore":
		return restore(ctx, dataDir, in, out)
	case "backup", "move-store":
		path := filepath.Join(dataDir, storeFile)
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("there is no SQLite store; for PostgreSQL use pg_dump: %w", err)
		}
		source, err := store.OpenSQLite(ctx, path)
		if err != nil {
			return fmt.Errorf("opening the store: %w", err)
		}
		defer source.Close()
		if command == "backup" {
			return backup(ctx, source, dataDir, out)
		}
		return move(ctx, source, in, out)
	}
	return errors.New("usage: manager [FLAGS] backup > FILE, restore < FILE, or move-store < DSN_FILE")
}

func backup(ctx context.Context, source *store.Store, dataDir string, out io.Writer) error {
	dir, err := os.MkdirTemp(dataDir, "backup")
	if err != nil {
		return fmt.Errorf("making room for the copy: %w", err)
	}
	defer os.RemoveAll(dir)
	if err := source.Backup(ctx, filepath.Join(dir, storeFile)); err != nil {
		return fmt.Errorf("copying the store: %w", err)
	}
	file, err := os.Open(filepath.Join(dir, storeFile))
	if err != nil {
		return fmt.Errorf("reading the copy: %w", err)
	}
	defer file.Close()
	_, err = io.Copy(out, file)
	return err
}

func restore(ctx context.Context, dataDir string, in io.Reader, out io.Writer) error {
	file, err := os.CreateTemp(dataDir, "restoring")
	if err != nil {
		return fmt.Errorf("making room for the backup: %w", err)
	}
	defer os.Remove(file.Name())
	size, err := io.Copy(file, in)
	err = errors.Join(err, file.Sync(), file.Close())
	if err != nil {
		return fmt.Errorf("receiving the backup: %w", err)
	}
	if size == 0 {
		return errors.New("standard input is empty; with kubectl exec, pass -i")
	}
	restored, err := store.OpenSQLite(ctx, file.Name())
	if err == nil {
		err = errors.Join(restored.Check(ctx), restored.Close())
	}
	if err != nil {
		return fmt.Errorf("that is not a whole backup: %w", err)
	}
	if err := os.Rename(file.Name(), filepath.Join(dataDir, restoredFile)); err != nil {
		return fmt.Errorf("keeping the backup for the next start: %w", err)
	}
	_, err = fmt.Fprintln(out, "The backup replaces the store when the manager next starts.")
	return err
}

// move takes the DSN from its input if the variable is not set, since the image has no program to set one with.
func move(ctx context.Context, source *store.Store, in io.Reader, out io.Writer) error {
	dsn := os.Getenv(dsnVar)
	if dsn == "" {
		given, err := io.ReadAll(io.LimitReader(in, maxDSN))
		if err != nil {
			return err
		}
		dsn = string(given)
	}
	target, err := store.OpenPostgres(ctx, dsn)
	if err != nil {
		return fmt.Errorf("opening the new store: %w", err)
	}
	defer target.Close()
	copied, err := source.CopyTo(ctx, target)
	if err == nil {
		_, err = fmt.Fprintf(out, "Copied %d threads, %d turns and %d chunks of events.\n", copied["threads"], copied["turns"], copied["chunks"])
	}
	return err
}
