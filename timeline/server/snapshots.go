package server

import (
	"errors"
	"net/http"

	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/store"
)

// serveSnapshot sends the git bundle of the work after one turn. Only a snapshot that a turn names is
// served, and so never the session that an expired thread has kept.
func (s *Server) serveSnapshot(w http.ResponseWriter, r *http.Request, record store.Record) error {
	saved, err := s.Store.Turns(r.Context(), record.ID)
	if err != nil {
		return err
	}
	turns, err := conversation.ParseTurns(saved)
	if err != nil {
		return err
	}
	name := r.PathValue("turn")
	for _, turn := range turns {
		if turn.Name != name || turn.Snapshot == nil {
			continue
		}
		blob, err := s.Store.Snapshot(r.Context(), record.ID, turn.Snapshot.Name)
		if errors.Is(err, store.ErrNotFound) {
			return refuse(http.StatusGone, "the snapshot of turn %s is past the store's retention or limits", name)
		} else if err != nil {
			return err
		}
		w.Header().Set("Content-Type", "application/x-git-bundle")
		return s.Store.CopyBlob(r.Context(), w, blob)
	}
	return refuse(http.StatusNotFound, "the thread has no turn %q with a snapshot", name)
}
