package store

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/klauspost/compress/s2"

	"bobbin.dev/bobbin/assembler/event"
)

// A chunk is a run of one thread's events in one row: a byte that says whether the rest is
// compressed, then the events. Each is a bit mask, the change of time in milliseconds, and those of
// its texts that differ from the event before it.
type chunk struct {
	lastSequence int64
	data         []byte
}

const (
	chunkPlain = 1 + iota
	chunkS2
)

// Small chunks keep the cost of reading a tail flat.
const (
	chunkEvents   = 256
	chunkBytes    = 256 << 10
	compressAbove = 256
	// maxChunk is far above a chunk that holds the largest event.
	maxChunk = 1 << 30
)

const (
	textCount = 8
	resetBit  = 1 << textCount
	bodyBit   = resetBit << 1
)

var errCorruptChunk = errors.New("a chunk of events is corrupt")

// texts lists an event's text fields in their stored order.
func texts(e *event.Event) [textCount]*string {
	return [...]*string{(*string)(&e.Type), &e.ProviderThreadID, &e.TurnID, &e.ItemID, &e.Delta, &e.ItemType, &e.Status, &e.Parent}
}

func encodeChunks(events []event.Event) (chunks []chunk) {
	var plain []byte
	for len(events) > 0 {
		plain = append(plain[:0], chunkPlain)
		previous, count := &event.Event{Time: time.UnixMilli(0)}, 0
		for ; count < min(len(events), chunkEvents) && len(plain) < chunkBytes; count++ {
			if count > 0 && events[count].Sequence != previous.Sequence+1 {
				break
			}
			plain, previous = appendEvent(plain, &events[count], previous), &events[count]
		}
		data := plain
		if len(plain) > compressAbove {
			data = make([]byte, 1+s2.MaxEncodedLen(len(plain)))
			data[0] = chunkS2
			data = data[:1+len(s2.Encode(data[1:], plain[1:]))] //nolint:staticcheck // MinLZ, which replaces S2, takes no block over 8 MiB.
		} else {
			plain = nil
		}
		chunks = append(chunks, chunk{previous.Sequence, data})
		events = events[count:]
	}
	return chunks
}

func appendEvent(dst []byte, e, previous *event.Event) []byte {
	own, earlier := texts(e), texts(previous)
	var mask uint64
	for i := range own {
		if *own[i] != *earlier[i] {
			mask |= 1 << i
		}
	}
	if e.Reset {
		mask |= resetBit
	}
	if len(e.Body) > 0 {
		mask |= bodyBit
	}
	dst = binary.AppendUvarint(dst, mask)
	dst = binary.AppendVarint(dst, e.Time.UnixMilli()-previous.Time.UnixMilli())
	for i, text := range own {
		if mask&(1<<i) != 0 {
			dst = append(binary.AppendUvarint(dst, uint64(len(*text))), *text...)
		}
	}
	if len(e.Body) > 0 {
		dst = append(binary.AppendUvarint(dst, uint64(len(e.Body))), e.Body...)
	}
	return dst
}

func (c chunk) decode(id ThreadID) ([]event.Event, error) {
	if len(c.data) == 0 || c.data[0] != chunkPlain && c.data[0] != chunkS2 {
		return nil, errCorruptChunk
	}
	in := chunkReader{rest: c.data[1:]}
	if c.data[0] == chunkS2 {
		if size, _ := s2.DecodedLen(in.rest); size > maxChunk {
			return nil, errCorruptChunk
		}
		in.rest, in.err = s2.Decode(nil, in.rest)
	}
	var events []event.Event
	e := event.Event{ThreadID: id.String(), Time: time.UnixMilli(0).UTC()}
	for len(in.rest) > 0 && in.err == nil {
		mask := readNumber(&in, binary.Uvarint)
		e.Time = time.UnixMilli(e.Time.UnixMilli() + readNumber(&in, binary.Varint)).UTC()
		for i, text := range texts(&e) {
			if mask&(1<<i) != 0 {
				*text = string(in.bytes())
			}
		}
		e.Reset, e.Body = mask&resetBit != 0, nil
		if mask&bodyBit != 0 {
			e.Body = in.bytes()
		}
		events = append(events, e)
	}
	for i := range events {
		events[i].Sequence = c.lastSequence - int64(len(events)-1-i)
	}
	return events, in.err
}

type chunkReader struct {
	rest []byte
	err  error
}

func readNumber[T any](r *chunkReader, parse func([]byte) (T, int)) T {
	value, size := parse(r.rest)
	if size <= 0 {
		r.err, size = errCorruptChunk, len(r.rest)
	}
	r.rest = r.rest[size:]
	return value
}

func (r *chunkReader) bytes() []byte {
	length := readNumber(r, binary.Uvarint)
	if length > uint64(len(r.rest)) {
		r.err, length = errCorruptChunk, 0
	}
	field := r.rest[:length:length]
	r.rest = r.rest[length:]
	return field
}
