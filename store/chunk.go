package store

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"bobbin.dev/bobbin/assembler/event"
)

// A chunk is a run of one thread's events in one row: a byte that gives its form, then the events.
// Each is a bit mask, the change of time in milliseconds, and those of its texts that differ from the
// event before it.
type chunk struct {
	lastSequence int64
	data         []byte
	// firstSequence is known only for a chunk that was just encoded, since the database does not hold it.
	firstSequence int64
}

const (
	// chunkPlain is no longer written. Format version 1 used it for small chunks.
	chunkPlain = 1 + iota
	chunkS2
	// chunkSequel begins with how far its last sequence number is from that of its base: an earlier
	// small chunk, whose last event stands in for the one before its first. So a token that is
	// committed alone does not repeat its ids.
	chunkSequel
	chunkS2Dictionary
)

// Small chunks keep the cost of reading a tail flat.
const (
	chunkEvents = 256
	chunkBytes  = 256 << 10
	// A chunk of up to smallChunk bytes can be a base or a sequel.
	smallChunk = 512
	// The dictionary is slower, and saves little above this.
	dictionaryUpTo = 8 << 10
	// maxChunk bounds what a corrupt chunk can make a reader allocate. It is far above the largest event.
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

// Base is a stored event that a thread's next few can be written against. Its zero value is none.
type Base struct{ event event.Event }

// encodeChunks packs events into chunks. It also returns the base to encode against once those are stored.
func encodeChunks(events []event.Event, base Base) (chunks []chunk, _ Base) {
	if sequel, ok := encodeSequel(events, &base.event); ok {
		return []chunk{sequel}, base
	}
	scratch := scratches.Get().(*scratch)
	defer scratch.release()
	for len(events) > 0 {
		var count int
		scratch.plain, count = appendRun(scratch.plain[:0], events, &event.Event{Time: time.UnixMilli(0)})
		last := &events[count-1]
		// No other chunk comes between a base and its sequels, so that retention leaves no hole.
		base = (Base{})
		if len(scratch.plain) <= smallChunk {
			base = Base{*last}
		}
		chunks = append(chunks, chunk{last.Sequence, scratch.compressed(), events[0].Sequence})
		events = events[count:]
	}
	return chunks, base
}

// A scratch has the buffers that a chunk is built in, which are many times its final size.
type scratch struct{ plain, packed []byte }

var scratches = sync.Pool{New: func() any { return &scratch{} }}

func (s *scratch) compressed() []byte {
	form := byte(chunkS2Dictionary)
	encode := dictionary.Encode //nolint:staticcheck // The format is S2, as below.
	if len(s.plain) > dictionaryUpTo {
		form = chunkS2
		encode = s2.Encode //nolint:staticcheck // MinLZ, which replaces S2, takes no block over 8 MiB.
	}
	s.packed = slices.Grow(s.packed[:0], s2.MaxEncodedLen(len(s.plain)))
	return slices.Concat([]byte{form}, encode(s.packed[:cap(s.packed)], s.plain))
}

func (s *scratch) release() {
	if cap(s.plain) <= 2*chunkBytes {
		scratches.Put(s)
	}
}

// encodeSequel encodes events against base, if they are a little more streamed text of the base's item.
func encodeSequel(events []event.Event, base *event.Event) (sequel chunk, ok bool) {
	size := 0
	for i := range events {
		e := &events[i]
		size += 1 + len(e.Delta) + len(e.Body)
		if size > smallChunk || !e.Type.IsStream() || e.Type != base.Type || e.ItemID != base.ItemID {
			return sequel, false
		}
		sequel.lastSequence = e.Sequence
	}
	data := binary.AppendUvarint(append(make([]byte, 0, 24+size), chunkSequel), uint64(sequel.lastSequence-base.Sequence))
	var count int
	sequel.data, count = appendRun(data, events, base)
	sequel.firstSequence = sequel.lastSequence - int64(count) + 1
	return sequel, count > 0 && count == len(events)
}

// appendRun appends as many consecutive events as a chunk takes.
func appendRun(dst []byte, events []event.Event, previous *event.Event) (_ []byte, count int) {
	for ; count < min(len(events), chunkEvents) && len(dst) < chunkBytes; count++ {
		if count > 0 && events[count].Sequence != previous.Sequence+1 {
			break
		}
		dst = appendEvent(dst, &events[count], previous)
		previous = &events[count]
	}
	return dst, count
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

// baseSequence returns the sequence number of the chunk's base, or zero if it needs none.
func (c chunk) baseSequence() int64 {
	if len(c.data) == 0 || c.data[0] != chunkSequel {
		return 0
	}
	distance, _ := binary.Uvarint(c.data[1:])
	return c.lastSequence - int64(distance)
}

// decodedSize is about how much memory the chunk's events take.
func (c chunk) decodedSize() int {
	if len(c.data) == 0 || c.data[0] != chunkS2 && c.data[0] != chunkS2Dictionary {
		return len(c.data)
	}
	// If the length is corrupt, decode says so.
	size, _ := s2.DecodedLen(c.data[1:])
	return size
}

func (c chunk) decode(id ThreadID, base Base) ([]event.Event, error) {
	if len(c.data) == 0 {
		return nil, errCorruptChunk
	}
	in := chunkReader{rest: c.data[1:]}
	e := event.Event{Time: time.UnixMilli(0)}
	switch c.data[0] {
	case chunkPlain:
	case chunkS2:
		in.decompress(s2.Decode)
	case chunkS2Dictionary:
		in.decompress(dictionary.Decode)
	case chunkSequel:
		e = base.event
		if e.Sequence == 0 || c.lastSequence-int64(readNumber(&in, binary.Uvarint)) != e.Sequence {
			return nil, errCorruptChunk
		}
	default:
		return nil, errCorruptChunk
	}
	if e.ThreadID == "" {
		e.ThreadID = id.String()
	}
	var events []event.Event
	for len(in.rest) > 0 && in.err == nil {
		mask := readNumber(&in, binary.Uvarint)
		e.Time = time.UnixMilli(e.Time.UnixMilli() + readNumber(&in, binary.Varint)).UTC()
		for i, text := range texts(&e) {
			if mask&(1<<i) != 0 {
				*text = string(in.bytes())
			}
		}
		e.Reset = mask&resetBit != 0
		e.Body = nil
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

func (r *chunkReader) decompress(decode func(dst, src []byte) ([]byte, error)) {
	if size, _ := s2.DecodedLen(r.rest); size > maxChunk {
		r.err = errCorruptChunk
		return
	}
	r.rest, r.err = decode(nil, r.rest)
}

func readNumber[T any](r *chunkReader, parse func([]byte) (T, int)) T {
	value, size := parse(r.rest)
	if size <= 0 {
		r.err = errCorruptChunk
		size = len(r.rest)
	}
	r.rest = r.rest[size:]
	return value
}

func (r *chunkReader) bytes() []byte {
	length := readNumber(r, binary.Uvarint)
	if length > uint64(len(r.rest)) {
		r.err = errCorruptChunk
		length = 0
	}
	field := r.rest[:length:length]
	r.rest = r.rest[length:]
	return field
}
