// Package record is the puppet bridge's own account of the requests that reached it, and of the turns that it ended.
package record

import (
	"bytes"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
)

const fileName = "received.ndjson"

// Ended stands, in the place of a method, for the end of a turn, just before the bridge sent it.
const Ended = "ended"

// Request is a request that the bridge received.
type Request struct {
	PID    int            `json:"pid"`
	Method string         `json:"method"`
	Params jsontext.Value `json:"params"`
}

// Fields are those of any request's params that tests look at.
type Fields struct {
	protocol.Ref
	Input        []protocol.Input `json:"input"`
	Options      protocol.Options `json:"options"`
	Intent       string           `json:"intent"`
	Title        string           `json:"title"`
	Prompt       string           `json:"prompt"`
	Status       string           `json:"status"`
	DynamicTools []protocol.Tool  `json:"dynamicTools"`
}

// Fields decodes the params.
func (r Request) Fields() (fields Fields) {
	_ = protocol.Unmarshal(r.Params, &fields) // the bridge encoded them
	return fields
}

// Log appends to the record, which outlives the process.
type Log struct{ file *os.File }

// Open continues the record in a bridge's data folder.
func Open(dir string) (*Log, error) {
	file, err := os.OpenFile(filepath.Join(dir, fileName), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	return &Log{file}, err
}

// Add records a request with one write.
func (l *Log) Add(method string, params any) error {
	encoded, err := protocol.Marshal(params)
	if err != nil {
		return err
	}
	line, err := protocol.Marshal(Request{os.Getpid(), method, encoded})
	if err == nil {
		_, err = l.file.Write(append(line, '\n'))
	}
	return err
}

// Read gives the record in a bridge's data folder.
func Read(dir string) (requests []Request, err error) {
	content, err := os.ReadFile(filepath.Join(dir, fileName))
	for line := range bytes.Lines(content) {
		// A line that a kill cut short was never acted on.
		if request := (Request{}); protocol.Unmarshal(line, &request) == nil {
			requests = append(requests, request)
		}
	}
	return requests, err
}
