package protocol

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// wireOptions make bad UTF-8 and lone surrogates U+FFFD, so that one cut character in an agent's
// output does not cost the whole message.
var wireOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Unmarshal decodes leniently: it ignores unknown keys and reads null as absent.
func Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v, wireOptions) }

// Marshal encodes v for the wire.
func Marshal(v any) ([]byte, error) { return json.Marshal(v, wireOptions) }

// Message is a request, a notification or a response. Its fields share no memory with the line.
type Message struct {
	JSONRPC string `json:"jsonrpc"`
	// ID is a JSON string or number, kept as it came. It is nil on a notification.
	ID     jsontext.Value `json:"id,omitzero"`
	Method string         `json:"method,omitzero"`
	Params jsontext.Value `json:"params,omitzero"`
	Result jsontext.Value `json:"result,omitzero"`
	Error  *Error         `json:"error,omitzero"`
}

// IsRequest reports whether m needs a response.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// IsNotification reports whether m is a call that needs no response.
func (m Message) IsNotification() bool { return m.Method != "" && m.ID == nil }

// IsResponse reports whether m answers a request.
func (m Message) IsResponse() bool { return m.Method == "" && m.ID != nil }

// IntID returns the id if it is a whole JSON number.
func (m Message) IntID() (int64, bool) {
	n, err := strconv.ParseInt(string(m.ID), 10, 64)
	return n, err == nil
}

// IntID makes a numeric request id.
func IntID(n int64) jsontext.Value { return strconv.AppendInt(nil, n, 10) }

// StringID makes a string request id.
func StringID(s string) jsontext.Value {
	id, _ := jsontext.AppendQuote(nil, s) // It fails only on bad UTF-8, which it has replaced.
	return id
}

// ParseMessage reads one line. A caller skips a line that gives an error.
func ParseMessage(line []byte) (Message, error) {
	var m Message
	if err := Unmarshal(line, &m); err != nil {
		return Message{}, fmt.Errorf("not a JSON-RPC message: %w", err)
	}
	switch m.ID.Kind() {
	case 0, 'n':
		m.ID = nil
		if m.Method == "" {
			return Message{}, errors.New("not a JSON-RPC message: it has neither a method nor an id")
		}
	case '"', '0':
	default:
		return Message{}, errors.New("not a JSON-RPC message: its id is neither a string nor a number")
	}
	return m, nil
}

type envelope struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id,omitzero"`
	Method  string         `json:"method,omitzero"`
	Params  any            `json:"params,omitzero"`
	Result  any            `json:"result,omitzero"`
	Error   *Error         `json:"error,omitzero"`
}

// EncodeRequest returns a request as one line, with its "\n". Nil params are sent as {}.
func EncodeRequest(id jsontext.Value, method string, params any) ([]byte, error) {
	return encodeLine(envelope{ID: id, Method: method, Params: orEmptyObject(params)})
}

// EncodeNotification returns a notification as one line, with its "\n".
func EncodeNotification(method string, params any) ([]byte, error) {
	return EncodeRequest(nil, method, params)
}

// EncodeResult returns a successful response as one line, with its "\n". A nil result is sent as {}.
func EncodeResult(id jsontext.Value, result any) ([]byte, error) {
	return encodeLine(envelope{ID: id, Result: orEmptyObject(result)})
}

// EncodeError returns a failed response as one line, with its "\n".
func EncodeError(id jsontext.Value, failure *Error) ([]byte, error) {
	return encodeLine(envelope{ID: id, Error: failure})
}

func orEmptyObject(v any) any {
	if raw, isRaw := v.(jsontext.Value); v == nil || isRaw && len(raw) == 0 {
		return struct{}{}
	}
	return v
}

func encodeLine(e envelope) ([]byte, error) {
	e.JSONRPC = "2.0"
	line, err := Marshal(&e)
	if err != nil {
		return nil, err
	}
	if len(line) > MaxLineBytes {
		return nil, ErrLineTooLong
	}
	return append(line, '\n'), nil
}

// NullString is a string whose key is always written, as null when it is empty.
type NullString string

// MarshalJSONTo implements json.MarshalerTo.
func (s NullString) MarshalJSONTo(enc *jsontext.Encoder) error {
	if s == "" {
		return enc.WriteToken(jsontext.Null)
	}
	return enc.WriteToken(jsontext.String(string(s)))
}
