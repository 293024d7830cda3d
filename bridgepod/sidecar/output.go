package sidecar

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/time/rate"

	"bobbin.dev/bobbin/bridgepod/link"
	"bobbin.dev/bobbin/bridgepod/stream"
)

const (
	maxLine = 64 << 20
	// outputChunk makes a record that fills one frame.
	outputChunk = frameSize - 1 - stream.RecordHeaderSize
	rawMethod   = "provider/raw"

	stderrChunk   = 8 << 10
	maxStderrLine = 64 << 10
	stderrRate    = 32 << 10
	stderrBurst   = 256 << 10
	stderrTail    = 4000
)

// journalOutput journals the bridge's stdout. A full journal holds it up, until the run ends.
func (s *sidecar) journalOutput(run context.Context, stdout io.Reader) {
	splitLines(stdout, outputChunk, maxLine, func(lines []byte) {
		if s.journal.Full() {
			lines = withoutRaw(lines)
			if len(lines) == 0 {
				return
			}
			s.journal.WaitRoom(run)
		}
		s.record(stream.KindOutput, lines)
	}, func(length int) {
		s.record(stream.KindLineDropped, fmt.Appendf(nil, "the bridge wrote a line of %d bytes, over the limit of 64 MiB, which was discarded", length))
	})
}

// withoutRaw removes provider/raw notifications, in place.
func withoutRaw(lines []byte) []byte {
	kept := lines[:0]
	for line := range bytes.Lines(lines) {
		var message struct {
			Method string         `json:"method"`
			ID     jsontext.Value `json:"id"`
		}
		raw := bytes.Contains(line, []byte(rawMethod)) && json.Unmarshal(line, &message, link.Lenient) == nil &&
			message.Method == rawMethod && message.ID == nil
		if !raw {
			kept = append(kept, line...)
		}
	}
	return kept
}

// journalStderr journals the bridge's stderr at a bounded rate, and returns its end. Lines are kept
// or left out whole, because half a secret cannot be masked.
func (s *sidecar) journalStderr(run context.Context, stderr io.Reader) []byte {
	tail := &tailWriter{keep: func() int { return stderrTail + s.secrets.Longest() }}
	limiter := rate.NewLimiter(stderrRate, stderrBurst)
	omitted := 0
	admitOmission := func() {
		if omitted > 0 {
			s.record(stream.KindStderr, fmt.Appendf(nil, "[%d bytes of stderr were left out]\n", omitted))
			omitted = 0
		}
	}
	splitLines(io.TeeReader(stderr, tail), stderrChunk, maxStderrLine, func(lines []byte) {
		if !limiter.AllowN(time.Now(), len(lines)) {
			omitted += len(lines)
			return
		}
		s.journal.WaitRoom(run)
		admitOmission()
		s.record(stream.KindStderr, lines)
	}, func(length int) { omitted += length })
	admitOmission()
	return s.secrets.Tail(tail.text, stderrTail)
}

// tailWriter holds at least the last keep() bytes written to it.
type tailWriter struct {
	keep func() int
	text []byte
}

func (t *tailWriter) Write(text []byte) (int, error) {
	t.text = append(t.text, text...)
	if keep := t.keep(); len(t.text) > 2*keep {
		t.text = append(t.text[:0], t.text[len(t.text)-keep:]...)
	}
	return len(text), nil
}
