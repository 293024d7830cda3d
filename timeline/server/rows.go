package server

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/store"
	"bobbin.dev/bobbin/store/share"
	"bobbin.dev/bobbin/timeline"
)

const (
	// resumeRows is how far back a resumed stream looks for the start of the rows that are open.
	resumeRows = 256
	// rowBatchBytes bounds the events that are held as rows.
	rowBatchBytes = share.Large
)

func (s *Server) serveRows(w http.ResponseWriter, r *http.Request, record store.Record) error {
	if r.URL.Query().Has("type") {
		return refuse(http.StatusBadRequest, "type selects events, not rows")
	}
	f, err := s.open(w, r, record)
	if err != nil {
		return err
	}
	defer f.close()
	rows := &rowSink{to: f.recipient, projection: timeline.Projection{Shared: &s.texts}, known: f.query.After}
	if r.URL.Query().Has("after") {
		f.query.After, err = f.rowsStart(f.query.After+1, resumeRows)
		if err != nil {
			return fmt.Errorf("finding the start of the open rows: %w", err)
		}
	}
	return f.run(rows)
}

// A rowSink writes lines of the form {"sequence": N, "rows": [...]}: the rows that changed up to an
// event, each whole.
type rowSink struct {
	to         *recipient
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
	s.last = e.Sequence
	s.held += len(e.Body)
	if s.held < rowBatchBytes {
		return nil
	}
	return s.flush()
}

func (s *rowSink) flush() error {
	rows := s.projection.Changed()
	s.held = 0
	s.pace = timeline.Pace(rows)
	if len(rows) == 0 || s.last <= s.known {
		return nil
	}
	// Followers that began at different events have different small rows around the same large ones.
	from, to := largeRows(rows)
	head, err := appendRows(fmt.Appendf(nil, `{"sequence":%d,"rows":[`, s.last), rows, 0, from)
	if err != nil {
		return err
	}
	tail, err := appendRows(nil, rows, to, len(rows))
	if err != nil {
		return err
	}
	tail = append(tail, "]}\n"...)
	if from == to {
		_, err = s.to.Write(append(head, tail...))
		return err
	}
	if from > 0 {
		head = append(head, ',')
	}
	large := rows[from:to]
	return s.to.writeShared(head, tail, large, func() ([]byte, error) { return appendRows(nil, large, 0, len(large)) })
}

// largeRows returns the stretch of rows to share, which is empty if all of them together are small.
func largeRows(rows []timeline.Row) (from, to int) {
	total := 0
	for i := range rows {
		total += rows[i].Size()
	}
	if total <= 2*rowBatchBytes {
		return len(rows), len(rows)
	}
	// Rows that are left out at either end are each below this size, so together they are small.
	small := share.Large / len(rows)
	from = slices.IndexFunc(rows, func(row timeline.Row) bool { return row.Size() > small })
	to = len(rows)
	for rows[to-1].Size() <= small {
		to--
	}
	return from, to
}

// appendRows appends rows[from:to] as elements of a JSON array that holds all of rows.
func appendRows(line []byte, rows []timeline.Row, from, to int) ([]byte, error) {
	for i := from; i < to; i++ {
		if i > 0 {
			line = append(line, ',')
		}
		encoded, err := json.Marshal(&rows[i], lenient)
		if err != nil {
			return nil, fmt.Errorf("encoding the row %s: %w", rows[i].ID, err)
		}
		line = append(line, encoded...)
	}
	return line, nil
}

func (s *rowSink) pause() time.Duration { return s.pace }
