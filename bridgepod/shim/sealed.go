package shim

import (
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	// sealedDir is inside the bridge's data folder, so that a fork gets it with the workspace.
	sealedDir = ".bobbin-masked"
	// maxSealed bounds the values that are remembered. Those that were last current longest ago go first.
	maxSealed = 1024
	// maxSealedBytes is above the sealed form of the largest Secret.
	maxSealedBytes = 2 << 20
)

// sealedFiles is the folder in which the volume keeps what secret.Sealer has sealed.
type sealedFiles string

// list returns the files by name. What cannot be read is not masked, and must not stop a run.
func (dir sealedFiles) list() map[string]fs.FileInfo {
	entries, err := os.ReadDir(string(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		slog.Warn("could not list the earlier values to mask", "cause", err)
	}
	files := map[string]fs.FileInfo{}
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && info.Mode().IsRegular() && info.Size() <= maxSealedBytes {
			files[entry.Name()] = info
		}
	}
	return files
}

// readExcept returns the contents of the files that are not in known.
func (dir sealedFiles) readExcept(known map[string]bool) map[string][]byte {
	contents := map[string][]byte{}
	for name := range dir.list() {
		if known[name] {
			continue
		}
		content, err := os.ReadFile(filepath.Join(string(dir), name))
		if err != nil {
			slog.Warn("could not read an earlier value to mask", "cause", err)
			continue
		}
		contents[name] = content
	}
	return contents
}

// keep stores the values that are current, and forgets the oldest if there are too many.
func (dir sealedFiles) keep(contents map[string][]byte) error {
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return err
	}
	files := dir.list()
	var errs []error
	for name, content := range contents {
		path := filepath.Join(string(dir), name)
		// A whole file is never rewritten, since a full disk would then lose it.
		if files[name] != nil && files[name].Size() == int64(len(content)) {
			errs = append(errs, os.Chtimes(path, time.Time{}, time.Now()))
		} else {
			errs = append(errs, os.WriteFile(path, content, 0o600))
		}
		delete(files, name)
	}
	earlier := slices.SortedFunc(maps.Values(files), func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range earlier[min(len(earlier), maxSealed):] {
		errs = append(errs, os.Remove(filepath.Join(string(dir), file.Name())))
	}
	return errors.Join(errs...)
}
