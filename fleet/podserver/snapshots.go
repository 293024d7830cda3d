package podserver

import (
	"errors"
	"net/http"
	"regexp"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/store"
)

// snapshotSlack allows for a bundle's header, and for content that does not compress.
const snapshotSlack = 8 << 20

var snapshotName = regexp.MustCompile(`^[a-z0-9]{1,32}$`)

// snapshotOf checks that the thread in the path lives on the caller's claim.
func (s *Server) snapshotOf(w http.ResponseWriter, r *http.Request, from caller) (thread store.ThreadID, name string, ok bool) {
	thread, _ = store.ParseThreadID(r.PathValue("thread")) // No thread has the id zero.
	name = r.PathValue("name")
	record, err := s.Store.Record(r.Context(), thread)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		http.Error(w, "reading the thread's record: "+err.Error(), http.StatusServiceUnavailable)
		return thread, name, false
	}
	if claim := from.host.Claim(); record.Namespace != claim.Namespace || record.Claim != claim.Name || !snapshotName.MatchString(name) {
		http.Error(w, "that snapshot is not this pod's", http.StatusForbidden)
		return thread, name, false
	}
	return thread, name, true
}

func (s *Server) receiveSnapshot(w http.ResponseWriter, r *http.Request, from caller) {
	thread, name, ok := s.snapshotOf(w, r, from)
	if !ok {
		return
	}
	limit := int64(stream.MaxSnapshot + snapshotSlack)
	if name == stream.KeptName {
		limit = stream.MaxKept
	}
	if err := s.Store.PutSnapshot(r.Context(), thread, name, http.MaxBytesReader(w, r.Body, limit)); err != nil {
		http.Error(w, err.Error(), http.StatusInsufficientStorage)
	}
}

// sendSnapshot says Gone only when it is sure, since the pod then goes on without the snapshot.
func (s *Server) sendSnapshot(w http.ResponseWriter, r *http.Request, from caller) {
	thread, name, ok := s.snapshotOf(w, r, from)
	if !ok {
		return
	}
	switch blob, err := s.Store.Snapshot(r.Context(), thread, name); {
	case errors.Is(err, store.ErrNotFound):
		http.Error(w, "the store no longer has it", http.StatusGone)
	case err != nil:
		http.Error(w, "reading the snapshot: "+err.Error(), http.StatusServiceUnavailable)
	case s.Store.CopyBlob(r.Context(), w, blob) != nil:
		panic(http.ErrAbortHandler) // A part must not look like the whole.
	}
}
