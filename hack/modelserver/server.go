// Package modelserver is a scripted stand-in for a language model. It speaks OpenAI's Responses and
// chat completions, Anthropic's Messages and Gemini's dialect, so real agents run with no key.
//
// The script is the markers in the newest user message, played in order:
//
//	[[say TEXT]]              answer TEXT
//	[[think TEXT]]            reason before the next step
//	[[slow N]]                answer N words, ten a second
//	[[run COMMAND]]           call the agent's shell tool
//	[[read PATH]]             call its tool for reading a file
//	[[write PATH|TEXT]]       call its tool for making a file
//	[[edit PATH|OLD|NEW]]     call its tool for replacing a line
//	[[tool NAME|JSON]]        call the offered tool whose name ends in NAME
//	[[fail STATUS]]           refuse the request, as with 401 or 429
//	[[history]]               answer with the markers of the earlier messages
//
// A script that ends with a tool call answers "Result: " and that tool's output.
package modelserver

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const maxRequestBytes = 32 << 20

// Server is an http.Handler. Set its fields before it serves.
type Server struct {
	// Key is the only key that is accepted.
	Key string
	// Scripts gives the markers to play for a message that has none, by a phrase in it.
	Scripts map[string]string
	// Record keeps each accepted request for Requests.
	Record bool

	mu       sync.Mutex
	requests []string
}

// Requests returns the bodies of the accepted requests so far.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

type object = map[string]any

// dialect writes one reply in a vendor's form.
type dialect func(*stream, reply)

func dialectOf(path string) dialect {
	switch {
	case strings.HasSuffix(path, "/responses"):
		return writeResponses
	case strings.HasSuffix(path, "/messages"):
		return writeMessages
	case strings.HasSuffix(path, "/chat/completions"):
		return writeChat
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return writeGemini
	}
	return nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	write := dialectOf(r.URL.Path)
	if write == nil || r.Method != http.MethodPost {
		refuse(w, http.StatusNotFound, "the scripted model does not serve "+r.Method+" "+r.URL.Path)
		return
	}
	key := cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if key != s.Key {
		refuse(w, http.StatusUnauthorized, "Incorrect API key provided")
		return
	}
	var request request
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err == nil {
		err = json.Unmarshal(body, &request, jsontext.AllowInvalidUTF8(true))
	}
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	if s.Record {
		s.mu.Lock()
		s.requests = append(s.requests, string(body))
		s.mu.Unlock()
	}
	next := play(request.conversation(), request.toolNames(), s.Scripts)
	if next.status != 0 {
		refuse(w, next.status, cmp.Or(next.text, http.StatusText(next.status)))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	write(&stream{w: w, ctx: r.Context(), model: request.Model}, next)
}

// refuse writes an error that the clients of every dialect can read.
func refuse(w http.ResponseWriter, status int, message string) {
	kind := map[int]string{http.StatusUnauthorized: "authentication_error", http.StatusTooManyRequests: "rate_limit_error"}[status]
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After", "0")
	w.Header().Set("X-Should-Retry", "false")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(object{"type": "error", "error": object{"type": cmp.Or(kind, "invalid_request_error"), "code": status, "message": message}}))
}

func encode(v any) string {
	text, _ := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // Only plain values come here.
	return string(text)
}
