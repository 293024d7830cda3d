package podserver

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/store"
)

// transferLifetime is how long a copy waits for its fork.
const transferLifetime = 24 * time.Hour

// Transfers carries copies of volumes from the pod of a thread to the pod of its fork.
type Transfers struct {
	Dir   string
	Store *store.Store
}

// TransferID names the copy of one version of a source, for one fork.
func TransferID(source, fork store.ThreadID, version string) string {
	return source.String() + "-" + fork.String() + "-" + version
}

// Has reports whether a copy has arrived whole.
func (t *Transfers) Has(id string) bool {
	_, err := os.Stat(filepath.Join(t.Dir, id))
	return err == nil
}

// Discard removes the copies for a fork, and any that have waited too long.
func (t *Transfers) Discard(fork store.ThreadID) error {
	entries, err := os.ReadDir(t.Dir)
	for _, entry := range entries {
		info, statErr := entry.Info()
		if statErr == nil && time.Since(info.ModTime()) > transferLifetime || strings.Contains(entry.Name(), "-"+fork.String()+"-") {
			err = errors.Join(err, os.RemoveAll(filepath.Join(t.Dir, entry.Name())))
		}
	}
	return err
}

// path checks that the thread at one position of the id lives on the caller's claim.
func (t *Transfers) path(w http.ResponseWriter, r *http.Request, from caller, position int) (string, bool) {
	id := r.PathValue("id")
	if parts := strings.Split(id, "-"); len(parts) == 3 && !strings.ContainsAny(id, "/.") {
		thread, _ := store.ParseThreadID(parts[position])
		record, err := t.Store.Record(r.Context(), thread)
		if claim := from.host.Claim(); err == nil && record.Namespace == claim.Namespace && record.Claim == claim.Name {
			return filepath.Join(t.Dir, id), true
		}
	}
	http.Error(w, "that transfer is not this pod's", http.StatusForbidden)
	return "", false
}

func (t *Transfers) receive(w http.ResponseWriter, r *http.Request, from caller) {
	path, ok := t.path(w, r, from, 0)
	if !ok {
		return
	}
	if err := writeWhole(path, http.MaxBytesReader(w, r.Body, stream.MaxTransfer)); err != nil {
		http.Error(w, "keeping the copy, of at most 2 GiB: "+err.Error(), http.StatusInsufficientStorage)
	}
}

func writeWhole(path string, content io.Reader) error {
	file, err := os.CreateTemp(filepath.Dir(path), "incoming")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func (t *Transfers) send(w http.ResponseWriter, r *http.Request, from caller) {
	if path, ok := t.path(w, r, from, 1); ok {
		http.ServeFile(w, r, path)
	}
}
