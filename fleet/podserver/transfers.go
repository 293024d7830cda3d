package podserver

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/store"
)

const (
	transferPrefix = "transfer:"
	// transferLifetime is how long a copy waits for its fork.
	transferLifetime = 24 * time.Hour
)

// Transfers carries copies of volumes, through the store, from the pod of a thread to the pod of its fork.
type Transfers struct{ Store *store.Store }

// TransferID names the copy of one version of a source, for one fork.
func TransferID(source, fork store.ThreadID, version string) string {
	return source.String() + "-" + fork.String() + "-" + version
}

// Has reports whether a copy has arrived whole.
func (t *Transfers) Has(ctx context.Context, id string) (bool, error) {
	_, err := t.Store.Blob(ctx, transferPrefix+id)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// Expire removes the copies that have waited too long, and those whose fork has no more use for them.
func (t *Transfers) Expire(ctx context.Context, needed func(fork store.ThreadID) bool) error {
	return t.Store.PruneBlobs(ctx, func(blob store.Blob) bool {
		id, isTransfer := strings.CutPrefix(blob.Name, transferPrefix)
		return isTransfer && (time.Since(blob.CreatedAt) > transferLifetime || !needed(party(id, 1)))
	})
}

// party gives the source, at 0, or the fork, at 1, of a transfer's id.
func party(id string, position int) (thread store.ThreadID) {
	if parts := strings.Split(id, "-"); len(parts) == 3 {
		thread, _ = store.ParseThreadID(parts[position])
	}
	return thread
}

// name checks that the thread at one position of the id lives on the caller's claim.
func (t *Transfers) name(w http.ResponseWriter, r *http.Request, from caller, position int) (string, bool) {
	record, err := t.Store.Record(r.Context(), party(r.PathValue("id"), position))
	if claim := from.host.Claim(); err != nil || record.Namespace != claim.Namespace || record.Claim != claim.Name {
		http.Error(w, "that transfer is not this pod's", http.StatusForbidden)
		return "", false
	}
	return transferPrefix + r.PathValue("id"), true
}

func (t *Transfers) receive(w http.ResponseWriter, r *http.Request, from caller) {
	name, ok := t.name(w, r, from, 0)
	if !ok {
		return
	}
	if err := t.Store.PutBlob(r.Context(), name, http.MaxBytesReader(w, r.Body, stream.MaxTransfer)); err != nil {
		http.Error(w, "keeping the copy, of at most 1 GiB: "+err.Error(), http.StatusInsufficientStorage)
	}
}

func (t *Transfers) send(w http.ResponseWriter, r *http.Request, from caller) {
	if name, ok := t.name(w, r, from, 1); ok {
		serveBlob(w, r, t.Store, name)
	}
}
