package server

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/store"
	"bobbin.dev/bobbin/store/share"
	"bobbin.dev/bobbin/timeline/api"
)

// A sink writes a thread's events in one of the API's forms.
type sink interface {
	// add must not keep the event, whose memory may be shared with other followers only until add returns.
	add(*event.Event) error
	// flush is called when there is no further event for now.
	flush() error
	// pause is how long to let events gather after a flush.
	pause() time.Duration
}

func finished(record store.Record) bool { return record.Deleted() && record.Claim == "" }

// A feed is one request for a thread's events or rows.
type feed struct {
	*recipient
	store    *store.Store
	id       store.ThreadID
	follower *store.Follower
	// query.After advances as events are sent.
	query api.Query
}

// open checks a request for a stream, finds where it starts, and sets its headers. The caller closes the feed.
func (s *Server) open(w http.ResponseWriter, r *http.Request, record store.Record) (*feed, error) {
	query, err := api.ParseQuery(r.URL.Query())
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "%v", err)
	}
	if record.Expired && record.Deleted() {
		return nil, refuse(http.StatusGone, "the timeline of %s is past its retention", record.Name)
	}
	ctx, cancel := context.WithCancel(r.Context())
	to := &recipient{ResponseWriter: w, ctx: ctx, cancel: cancel, lines: s.lines}
	f := &feed{recipient: to, store: s.Store, id: record.ID, follower: s.Store.Follow(record.ID, to.cutOff), query: query}
	f.query.After, err = f.start()
	if err != nil {
		f.close()
		return nil, fmt.Errorf("finding the start of the tail: %w", err)
	}
	w.Header().Set(api.HeaderThreadID, record.ID.String())
	w.Header().Set(api.HeaderAfter, strconv.FormatInt(f.query.After, 10))
	w.Header().Set("X-Accel-Buffering", "no")
	if finished(record) {
		w.Header().Set(api.HeaderEnded, "true")
		f.query.Follow = false
	}
	return f, nil
}

func (f *feed) close() {
	f.follower.Stop()
	f.cancel()
}

// run reads the store at the client's own pace, so a slow client misses nothing. A follow gets an empty
// line whenever it has caught up.
func (f *feed) run(to sink) error {
	heartbeat := time.NewTicker(api.Heartbeat)
	defer heartbeat.Stop()
	control := http.NewResponseController(f.ResponseWriter)
	for {
		if err := f.catchUp(to); err != nil || !f.query.Follow {
			return err
		}
		if _, err := f.Write(newline); err != nil {
			return err
		}
		if err := control.Flush(); err != nil {
			return err
		}
		time.Sleep(to.pause())
		select {
		case <-f.follower.Committed:
		case <-f.ctx.Done():
			return nil
		case <-heartbeat.C:
			record, err := f.store.Record(f.ctx, f.id)
			if err != nil {
				return fmt.Errorf("checking whether the thread has ended: %w", err)
			}
			f.query.Follow = !finished(record)
		}
	}
}

func (f *feed) catchUp(to sink) error {
	for e, err := range f.follower.EventsAfter(f.ctx, f.query.After) {
		if err == nil && wanted(f.query, &e) {
			err = to.add(&e)
		}
		if err != nil {
			return err
		}
		f.query.After = e.Sequence
	}
	return to.flush()
}

var newline = []byte{'\n'}

func (s *Server) serveEvents(w http.ResponseWriter, r *http.Request, record store.Record) error {
	f, err := s.open(w, r, record)
	if err != nil {
		return err
	}
	defer f.close()
	return f.run(&eventSink{to: f.recipient})
}

type eventSink struct {
	to    *recipient
	lines []byte
}

const writeSize = 32 << 10

func (s *eventSink) add(e *event.Event) error {
	if len(e.Body)+len(e.Delta) > share.Large {
		earlier := s.lines
		s.lines = nil
		// A stored event never changes, but a store that has lost history may use its number again.
		content := []any{e.ThreadID, e.Sequence, e.Time, e.Body, e.Delta}
		return s.to.writeShared(earlier, newline, content, e.MarshalJSON)
	}
	s.lines = append(e.AppendJSON(s.lines), '\n')
	if len(s.lines) < writeSize {
		return nil
	}
	return s.flush()
}

func (s *eventSink) flush() error {
	_, err := s.to.Write(s.lines)
	s.lines = s.lines[:0]
	if cap(s.lines) > 4*writeSize {
		s.lines = nil
	}
	return err
}

func (s *eventSink) pause() time.Duration { return 0 }
