package podstream

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/bridgepod/stream"
)

// usualFrame is above what a sidecar sends, unless one record is longer.
const usualFrame = 384 << 10

// Frame is one message from a pod: the values to mask from now on, or journal records.
type Frame struct {
	Secrets []string
	Records []stream.Record
}

var frameBuffers = sync.Pool{New: func() any { return &bytes.Buffer{} }}

// readFrame allocates once. The socket's own Read grows a buffer for each frame.
func readFrame(ctx context.Context, socket *websocket.Conn) ([]byte, error) {
	_, source, err := socket.Reader(ctx)
	if err != nil {
		return nil, err
	}
	head := frameBuffers.Get().(*bytes.Buffer)
	defer frameBuffers.Put(head)
	head.Reset()
	if _, err := head.ReadFrom(io.LimitReader(source, usualFrame)); err != nil || head.Len() < usualFrame {
		return bytes.Clone(head.Bytes()), err
	}
	whole := &bytes.Buffer{}
	if stream.FrameType(head.Bytes()[0]) == stream.FrameRecords {
		whole.Grow(1 + min(stream.RecordSize(head.Bytes()[1:]), stream.MaxFrame) + bytes.MinRead)
	}
	_, err = whole.ReadFrom(io.MultiReader(head, source))
	return whole.Bytes(), err
}

// parseFrame passes over a type that it does not know, which a later sidecar may send.
func parseFrame(data []byte) (parsed Frame, err error) {
	if len(data) == 0 {
		return parsed, errors.New("an empty frame")
	}
	switch payload := data[1:]; stream.FrameType(data[0]) {
	case stream.FrameSecrets:
		if json.Unmarshal(payload, &parsed.Secrets, jsontext.AllowInvalidUTF8(true)) != nil {
			err = errors.New("a malformed list of secrets")
		}
	case stream.FrameRecords:
		for len(payload) > 0 && err == nil {
			var record stream.Record
			record, payload, err = stream.NextRecord(payload)
			parsed.Records = append(parsed.Records, record)
		}
	}
	return parsed, err
}
