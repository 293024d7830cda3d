package server

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/store"
)

// served is one thread that is served over loopback, past authentication.
type served struct {
	testing.TB
	server *Server
	store  *store.Store
	record store.Record
	last   int64
	url    string
}

func newServed(b testing.TB) *served {
	from, err := store.OpenSQLite(b.Context(), filepath.Join(b.TempDir(), "bobbin.db"))
	if err != nil {
		b.Fatal(err)
	}
	s := &Server{Store: from}
	s.Handler()
	record := store.Record{ID: store.NewThreadID(), CreatedAt: time.Now()}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		serve := s.serveEvents
		if r.URL.Path == "/rows" {
			serve = s.serveRows
		}
		if err := serve(w, r, record); err != nil {
			panic(http.ErrAbortHandler)
		}
	}))
	b.Cleanup(func() {
		listener.Close()
		from.Close()
	})
	return &served{TB: b, server: s, store: from, record: record, url: listener.URL}
}

func (b *served) commit(events ...event.Event) {
	for i := range events {
		b.last++
		events[i].Sequence = b.last
		events[i].Time = time.Now()
	}
	if err := b.store.CommitUnplaced(b.Context(), b.record, store.ThreadChange{ID: b.record.ID, Events: events}); err != nil {
		b.Fatal(err)
	}
}

// fill adds turns of 100 events.
func (b *served) fill(events int) {
	for turn := range events / 100 {
		id := fmt.Sprint("turn-", turn)
		events := []event.Event{event.New(event.TypeTurnRequested, "", event.TurnRequested{Name: id, Prompt: "Go on."}), event.New(event.TypeTurnStarted, id, nil)}
		for len(events) < 98 {
			item := event.Item{Type: event.ItemCommandExecution, ID: fmt.Sprint(id, "-", len(events)), Command: "ls -l", Status: "completed"}
			events = append(events, event.New(event.TypeItemStarted, id, item), event.New(event.TypeItemCompleted, id, item))
		}
		b.commit(append(events, event.New(event.TypeTurnCompleted, id, event.TurnCompleted{Status: "completed"}),
			event.New(event.TypeTurnSettled, id, event.TurnSettled{Name: id, State: "Completed"}))...)
	}
}

func (b *served) get(path string) io.ReadCloser {
	response, err := http.Get(b.url + path)
	if err != nil {
		b.Fatal(err)
	}
	return response.Body
}

func BenchmarkTail(b *testing.B) {
	for _, events := range []int{100, 100_000} {
		thread := newServed(b)
		thread.fill(events)
		for name, path := range map[string]string{"events": "/events?tail=100", "rows": "/rows?tailRows=40"} {
			b.Run(fmt.Sprint(name, "/", events), func(b *testing.B) {
				for b.Loop() {
					body := thread.get(path)
					if size, err := io.Copy(io.Discard, body); err != nil || size == 0 {
						b.Fatal("no tail", err)
					}
					body.Close()
				}
			})
		}
	}
}

// BenchmarkFollow is the time from the start of a token's commit to its line at a follower.
func BenchmarkFollow(b *testing.B) {
	thread := newServed(b)
	thread.commit()
	body := thread.get("/events?follow=true")
	defer body.Close()
	lines := bufio.NewScanner(body)
	for b.Loop() {
		thread.commit(event.Event{Type: event.TypeAgentMessageDelta, ItemID: "message", Delta: "word "})
		for lines.Scan() && len(lines.Bytes()) == 0 {
		}
	}
}
