package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"bobbin.dev/bobbin/bridgepod/stream"
)

// Reader reads a journal's records in order, as they are appended. It is not safe for concurrent use.
type Reader struct {
	journal  *Journal
	after    uint64
	segment  *segment
	file     *os.File
	content  io.ReaderAt // the file, or what the segment holds in memory
	position int64
}

// NewReader reads the records after an offset.
func (j *Journal) NewReader(after uint64) *Reader {
	return &Reader{journal: j, after: after}
}

// Next waits for records and appends them, encoded, to dst: as many as fit its capacity, and at
// least one. It also returns the offset of the last.
func (r *Reader) Next(ctx context.Context, dst []byte) ([]byte, uint64, error) {
	for {
		available, err := r.wait(ctx)
		if err != nil {
			return dst, 0, err
		}
		filled, err := r.read(dst, available)
		if err != nil {
			return dst, 0, fmt.Errorf("reading %s at byte %d: %w", r.segment.path, r.position, err)
		}
		if len(filled) > len(dst) {
			return filled, r.after, nil
		}
	}
}

// wait moves to the first segment that has a later record, and returns how much of it is unread.
func (r *Reader) wait(ctx context.Context) (int64, error) {
	j := r.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	for ctx.Err() == nil {
		index := slices.IndexFunc(j.segments, func(s *segment) bool { return s.last > r.after })
		if index < 0 {
			j.appended.wait(ctx, &j.mu)
			continue
		}
		if next := j.segments[index]; next != r.segment {
			if err := r.open(next); err != nil {
				return 0, err
			}
		}
		if r.segment.held != nil {
			r.content = bytes.NewReader(r.segment.held)
		}
		return r.segment.size - r.position, nil
	}
	return 0, context.Cause(ctx)
}

func (r *Reader) open(next *segment) (err error) {
	r.Close()
	r.segment = next
	r.position = int64(headerSize)
	if next.held == nil {
		r.file, err = os.Open(next.path)
		r.content = r.file
	}
	return err
}

func (r *Reader) read(dst []byte, available int64) ([]byte, error) {
	size := int(min(available, int64(max(cap(dst)-len(dst), stream.RecordHeaderSize))))
	for {
		dst = slices.Grow(dst, size)
		chunk := dst[len(dst) : len(dst)+size]
		if _, err := r.content.ReadAt(chunk, r.position); err != nil {
			return nil, fmt.Errorf("reading the journal: %w", err)
		}
		skipped, end, err := r.scan(chunk)
		if end > 0 {
			r.position += int64(end)
			if skipped > 0 {
				copy(chunk, chunk[skipped:end])
			}
			return dst[:len(dst)+end-skipped], nil
		}
		if !errors.Is(err, io.ErrUnexpectedEOF) || size < stream.RecordHeaderSize {
			return nil, stream.ErrCorruptRecord
		}
		// The first record alone is longer than the buffer.
		size = stream.RecordSize(chunk)
		if int64(size) > available {
			return nil, stream.ErrCorruptRecord
		}
	}
}

// scan finds where chunk's records before the cursor end, and where its whole records end.
func (r *Reader) scan(chunk []byte) (skipped, end int, err error) {
	for end < len(chunk) {
		record, rest, err := stream.NextRecord(chunk[end:])
		if err != nil {
			return skipped, end, fmt.Errorf("reading a record of the journal: %w", err)
		}
		end = len(chunk) - len(rest)
		if record.Offset <= r.after {
			skipped = end
		} else {
			r.after = record.Offset
		}
	}
	return skipped, end, nil
}

// Close releases the reader's file.
func (r *Reader) Close() {
	if r.file != nil {
		_ = r.file.Close()
		r.file = nil
	}
}
