package server

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/assembler/mask"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/store"
	"bobbin.dev/bobbin/timeline/api"
)

const (
	commandNumberSize = 8
	// maxStderr is less than the manager keeps, so that a value which its oldest record cuts in two is
	// not in the part that is shown.
	maxStderr = 64 << 10
	leftOut   = "[left out]"
)

func (s *Server) serveCapture(w http.ResponseWriter, _ *http.Request, record store.Record) error {
	records, masker := s.Capture(record)
	return writeLine(w, capture(record.ID.String(), records, masker))
}

// A sieve keeps one thread's lines, and masks them.
type sieve struct {
	threadID string
	masker   *mask.Masker
	// awaited holds the requests that were kept, by side and id, so that their responses are too.
	awaited map[string]bool
	streams map[string]*mask.Stream
	// whole is set from the start of a turn. Text streamed before it may be the end of a secret whose
	// start is no longer in the capture.
	whole bool
}

func capture(threadID string, records []stream.Record, masker *mask.Masker) api.Capture {
	s := &sieve{threadID: threadID, masker: masker, awaited: map[string]bool{}, streams: map[string]*mask.Stream{}}
	var bridge, runtime, stderr strings.Builder
	for _, record := range records {
		switch record.Kind {
		case stream.KindRunStarted:
			clear(s.awaited)
		case stream.KindOutput:
			for line := range bytes.Lines(record.Data) {
				bridge.WriteString(s.line(line, true))
			}
		case stream.KindCommand:
			runtime.WriteString(s.line(record.Data[min(commandNumberSize, len(record.Data)):], false))
		case stream.KindStderr:
			stderr.WriteString(s.stream("stderr", string(record.Data)))
		}
	}
	tail := stderr.String()
	if len(tail) > maxStderr {
		tail = strings.ToValidUTF8(tail[len(tail)-maxStderr:], "")
	}
	return api.Capture{Bridge: bridge.String(), Runtime: runtime.String(), Stderr: tail}
}

func (s *sieve) stream(name, piece string) string {
	if s.streams[name] == nil {
		s.streams[name] = &mask.Stream{}
	}
	return s.masker.Write(s.streams[name], piece)
}

// line returns a line of the wire, masked and with its end, or "" if it is not to be shown.
func (s *sieve) line(line []byte, fromBridge bool) string {
	message, err := protocol.ParseMessage(line)
	if err != nil {
		return ""
	}
	if message.Method == "" {
		request := fmt.Sprint(!fromBridge, string(message.ID))
		if !s.awaited[request] {
			return ""
		}
		delete(s.awaited, request)
	} else {
		var params map[string]any
		_ = protocol.Unmarshal(message.Params, &params) // then it names no thread
		// The agent's own messages hold text in pieces, in shapes that Bobbin does not know.
		if params["threadId"] != s.threadID && message.Method != protocol.MethodInitialize || message.Method == protocol.MethodProviderRaw {
			return ""
		}
		if message.ID != nil {
			s.awaited[fmt.Sprint(fromBridge, string(message.ID))] = true
		}
		s.whole = s.whole || message.Method == protocol.MethodTurnStart
		s.scrub(params)
		message.Params = encode(params)
	}
	return string(s.masker.JSON(encode(message))) + "\n"
}

func encode(value any) jsontext.Value {
	encoded, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) // it was decoded from JSON
	return encoded
}

// cutTails drops the start of a secret from the end of an item's results, since another item may have the rest.
func (s *sieve) cutTails(fields map[string]any) {
	for _, name := range []string{"aggregatedOutput", "resultText", "result"} {
		if text, ok := fields[name].(string); ok {
			fields[name] = s.masker.Write(&mask.Stream{}, text)
		}
	}
}

func (s *sieve) scrub(params map[string]any) {
	variables := member(member(params, "options"), "envVars")
	for name := range variables {
		variables[name] = leftOut
	}
	deltas, _ := params["deltas"].([]any)
	for _, value := range deltas {
		delta, _ := value.(map[string]any)
		delete(member(delta, "raw"), "params")
		delete(member(member(delta, "noTurnFallback"), "raw"), "params")
		s.cutTails(delta)
		s.cutTails(member(delta, "item"))
		text, hasText := delta["text"].(string)
		switch kind := delta["kind"]; {
		case !hasText:
		case kind != "item.textDelta" && kind != "item.outputDelta":
			// A snapshot may end in the middle of a secret.
			delta["text"] = s.masker.Write(&mask.Stream{}, text)
		case !s.whole && s.masker != nil:
			delta["text"] = leftOut
		default:
			// Pieces may follow each other within one item, or from one item to the next. Where the two
			// readings differ, one of them has found part of a secret.
			channel := fmt.Sprint(delta["channel"])
			delta["text"] = s.stream(fmt.Sprint("item ", channel, delta["key"]), text)
			if delta["text"] != s.stream("channel "+channel, text) {
				delta["text"] = leftOut
			}
		}
	}
}

func member(object map[string]any, name string) map[string]any {
	found, _ := object[name].(map[string]any)
	return found
}
