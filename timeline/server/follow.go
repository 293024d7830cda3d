package server

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/store"
	"bobbin.dev/bobbin/timeline/api"
)

// A sink writes a thread's events in one of the API's forms.
type sink interface {
	add(*event.Event) error
	// flush is called when there is no further event for now.
	flush() error
	// pause is how long to let events gather after a flush.
	pause() time.Duration
}

func finished(record store.Record) bool { return record.Deleted() && record.Claim == "" }

// open checks a request for a stream, finds where it starts, and sets its headers.
func (s *Server) open(w http.ResponseWriter, r *http.Request, record store.Record) (api.Query, error) {
	q, err := api.ParseQuery(r.URL.Query())
	if err != nil {
		return q, refuse(http.StatusBadRequest, "%v", err)
	}
	if record.Expired && record.Deleted() {
		return q, refuse(http.StatusGone, "the timeline of %s is past its retention", record.Name)
	}
	if q.After, err = s.start(r.Context(), record.ID, q); err != nil {
		return q, err
	}
	w.Header().Set(api.HeaderThreadID, record.ID.String())
	w.Header().Set(api.HeaderAfter, strconv.FormatInt(q.After, 10))
	w.Header().Set("X-Accel-Buffering", "no")
	if finished(record) {
		w.Header().Set(api.HeaderEnded, "true")
		q.Follow = false
	}
	return q, nil
}

// feed reads the store at the client's own pace, so a slow client delays nobody and misses nothing.
// A follow gets an empty line whenever it has caught up.
func (s *Server) feed(ctx context.Context, w http.ResponseWriter, id store.ThreadID, q api.Query, to sink) error {
	follower := s.Store.Follow(id)
	defer follower.Stop()
	heartbeat := time.NewTicker(api.Heartbeat)
	defer heartbeat.Stop()
	for control := http.NewResponseController(w); ; {
		for e, err := range follower.EventsAfter(ctx, q.After) {
			if err == nil && wanted(q, &e) {
				err = to.add(&e)
			}
			if err != nil {
				return err
			}
			q.After = e.Sequence
		}
		if err := to.flush(); err != nil || !q.Follow {
			return err
		}
		if _, err := w.Write(newline); err != nil {
			return err
		}
		if err := control.Flush(); err != nil {
			return err
		}
		time.Sleep(to.pause())
		select {
		case <-follower.Committed:
		case <-ctx.Done():
			return nil
		case <-heartbeat.C:
			record, err := s.Store.Record(ctx, id)
			if err != nil {
				return err
			}
			q.Follow = !finished(record)
		}
	}
}

var newline = []byte{'\n'}

func (s *Server) serveEvents(w http.ResponseWriter, r *http.Request, record store.Record) error {
	q, err := s.open(w, r, record)
	if err != nil {
		return err
	}
	return s.feed(r.Context(), w, record.ID, q, &eventSink{w: w})
}

type eventSink struct {
	w     http.ResponseWriter
	lines []byte
}

const writeSize = 32 << 10

func (s *eventSink) add(e *event.Event) error {
	if s.lines = append(e.AppendJSON(s.lines), '\n'); len(s.lines) < writeSize {
		return nil
	}
	return s.flush()
}

func (s *eventSink) flush() error {
	_, err := s.w.Write(s.lines)
	if s.lines = s.lines[:0]; cap(s.lines) > 4*writeSize {
		s.lines = nil
	}
	return err
}

func (s *eventSink) pause() time.Duration { return 0 }
