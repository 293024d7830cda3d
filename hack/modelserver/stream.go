package modelserver

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// A dialect writes replies in one vendor's form.
type dialect struct {
	stream func(*stream, reply)
	// whole gives the body for a request that asked for no stream.
	whole func(model string, r reply) object
}

var dialects = map[string]dialect{
	"/responses":             {streamResponses, wholeResponses},
	"/messages":              {streamMessages, wholeMessages},
	"/chat/completions":      {streamChat, wholeChat},
	":streamGenerateContent": {streamGemini, wholeGemini},
	":generateContent":       {streamGemini, wholeGemini},
}

func dialectOf(path string) (dialect, bool) {
	for suffix, d := range dialects {
		if strings.HasSuffix(path, suffix) {
			return d, true
		}
	}
	return dialect{}, false
}

// stream writes server-sent events.
type stream struct {
	w     http.ResponseWriter
	ctx   context.Context
	model string
	// report enters in the ledger the usage that is about to be sent. A later report replaces it.
	report func(Usage)
}

func (s *stream) data(text string) {
	fmt.Fprintf(s.w, "data: %s\n\n", text)
	_ = http.NewResponseController(s.w).Flush() // A client that has left ends the context.
}

func (s *stream) event(kind string, fields object) {
	fields["type"] = kind
	fmt.Fprintf(s.w, "event: %s\n", kind)
	s.data(encode(fields))
}

// words writes a reply's text, and gives up the response if the client leaves meanwhile.
func (s *stream) words(r reply, write func(string)) {
	for word := range strings.SplitAfterSeq(r.text, " ") {
		write(word)
		if r.pause == 0 {
			continue
		}
		select {
		case <-time.After(r.pause):
		case <-s.ctx.Done():
			panic(http.ErrAbortHandler)
		}
	}
}

// breaksOff reports whether the reply stops here, before its end. overloaded writes the dialect's error.
func (s *stream) breaksOff(r reply, overloaded func()) bool {
	switch r.fault {
	case faultOverload:
		overloaded()
	case faultDrop:
		panic(http.ErrAbortHandler)
	case faultCut:
	default:
		return false
	}
	return true
}
