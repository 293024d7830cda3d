package protocol

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// MaxLineBytes caps a line in both directions, without its terminator.
const MaxLineBytes = 64 << 20

// ErrLineTooLong reports a line over MaxLineBytes. Reading can go on after it.
var ErrLineTooLong = errors.New("line is longer than 64 MiB")

// LineReader splits a stream into lines, in bounded memory.
type LineReader struct {
	r *bufio.Reader
}

// NewLineReader reads lines from r.
func NewLineReader(r io.Reader) *LineReader {
	return &LineReader{r: bufio.NewReaderSize(r, 64<<10)}
}

// Buffered is the number of bytes already read from the stream and not yet returned.
func (l *LineReader) Buffered() int { return l.r.Buffered() }

// Next returns the next line without "\n" or "\r\n"; it is valid until the following call. An
// unterminated last line is returned before io.EOF. An oversize line is discarded and reported as
// ErrLineTooLong.
func (l *LineReader) Next() ([]byte, error) {
	line, err := l.r.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		line, err = l.finishLong(line)
	}
	if err != nil && (!errors.Is(err, io.EOF) || len(line) == 0) {
		return nil, err
	}
	line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
	if len(line) > MaxLineBytes {
		return nil, ErrLineTooLong
	}
	return line, nil
}

// finishLong reads the rest of a line that outgrew the buffer.
func (l *LineReader) finishLong(head []byte) ([]byte, error) {
	const limit = MaxLineBytes + len("\r\n")
	parts := [][]byte{bytes.Clone(head)}
	size := len(head)
	for {
		part, err := l.r.ReadSlice('\n')
		size += len(part)
		if size <= limit {
			parts = append(parts, bytes.Clone(part))
		} else {
			parts = nil
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case size > limit:
			return nil, ErrLineTooLong
		default:
			return bytes.Join(parts, nil), err
		}
	}
}
