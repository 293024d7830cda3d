// Package timelinetest has a recording with every kind of row, for the tests of each client.
package timelinetest

import (
	"bytes"
	_ "embed"
	"regexp"
	"time"

	"bobbin.dev/bobbin/assembler"
	"bobbin.dev/bobbin/assembler/event"
)

// EveryKind is a bridge's output, one delta a line: a turn that completes, and one that fails.
//
//go:embed every-kind.ndjson
var EveryKind []byte

// Attack is HTML, an image, a link and escape sequences, as the content of a JSON string.
const Attack = `<img src=/pixel onerror=pwned=1>![a](/pixel)\u001b[2J\u009b\u202e`

var freeText = regexp.MustCompile(`"(text|command|path|query|label|pending|completed|title|detail|details|summary|description|step|` +
	`explanation|message|server|url|prompt|newText|result|hint|light|dark|originalModel)":"`)

// Hostile puts Attack at the start of each text that an agent writes.
func Hostile(recording []byte) []byte { return freeText.ReplaceAll(recording, []byte("${0}"+Attack)) }

// Events assembles a bridge's output, and numbers the events as the store does.
func Events(recording []byte) (events []event.Event) {
	fold := assembler.New(assembler.Config{ProviderID: "test", Prefix: "da00000000", SeparateText: true})
	var decoder assembler.Decoder
	for line := range bytes.Lines(recording) {
		if thread, deltas, ok := decoder.Decode(bytes.TrimSpace(line)); ok {
			events = fold.Fold(events, thread, deltas, time.Time{})
		}
	}
	for i := range events {
		events[i].Sequence = int64(i + 1)
	}
	return events
}
