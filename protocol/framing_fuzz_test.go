package protocol_test

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"testing/iotest"

	"bobbin.dev/bobbin/protocol"
)

// FuzzLineReader compares the reader with bytes.Lines. The padding moves the input across the end
// of the reader's buffer.
func FuzzLineReader(f *testing.F) {
	f.Add([]byte("{}\r\n\n\r\r\n{\"id\":1}"), uint16(0))
	f.Add([]byte("\r\nb\r"), uint16(65535))
	f.Fuzz(func(t *testing.T, input []byte, padding uint16) {
		input = append(bytes.Repeat([]byte(" "), int(padding)), input...)
		lines := protocol.NewLineReader(iotest.DataErrReader(iotest.HalfReader(bytes.NewReader(input))))
		for want := range bytes.Lines(input) {
			want = bytes.TrimSuffix(bytes.TrimSuffix(want, []byte("\n")), []byte("\r"))
			if got, err := lines.Next(); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("read %q and %v, for the line %q", got, err, want)
			}
		}
		if line, err := lines.Next(); !errors.Is(err, io.EOF) {
			t.Fatalf("read %q and %v after the last line", line, err)
		}
	})
}
