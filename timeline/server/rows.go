package server

import (
	"net/http"
	"time"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/store"
	"bobbin.dev/bobbin/timeline"
)

const (
	// resumeRows is how far back a resumed stream looks for the start of the rows that are open.
	resumeRows = 256
	// rowBatchBytes bounds the events that are held as rows.
	rowBatchBytes = 1 << 20
)

// rowBatch is a line of the stream: the rows that changed up to an event, each whole.
type rowBatch struct {
	Sequence int64          `json:"sequence"`
	Rows     []timeline.Row `json:"rows"`
}

func (s *Server) serveRows(w http.ResponseWriter, r *http.Request, record store.Record) error {
	if r.URL.Query().Has("type") {
		return refuse(http.StatusBadRequest, "type selects events, not rows")
	}
	q, err := s.open(w, r, record)
	if err != nil {
		return err
	}
	rows := &rowSink{w: w, known: q.After}
	if r.URL.Query().Has("after") {
		if q.After, err = s.rowsStart(r.Context(), record.ID, q.After+1, resumeRows); err != nil {
			return err
		}
	}
	return s.feed(r.Context(), w, record.ID, q, rows)
}

type rowSink struct {
	w          http.ResponseWriter
	projection timeline.Projection
	// known is the last event that the client has the rows of, and last the last one added.
	known, last int64
	held        int
	pace        time.Duration
}

func (s *rowSink) add(e *event.Event) error {
	if s.last <= s.known {
		s.projection.Changed()
	}
	s.projection.Add(e)
	if s.last, s.held = e.Sequence, s.held+len(e.Body); s.held < rowBatchBytes {
		return nil
	}
	return s.flush()
}

func (s *rowSink) flush() error {
	rows := s.projection.Changed()
	if s.held, s.pace = 0, timeline.Pace(rows); len(rows) == 0 || s.last <= s.known {
		return nil
	}
	return writeLine(s.w, rowBatch{s.last, rows})
}

func (s *rowSink) pause() time.Duration { return s.pace }
