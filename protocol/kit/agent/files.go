package agent

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/google/uuid"
)

// CheckUUID refuses a session id that could not safely be part of a path.
func CheckUUID(id string) error {
	if err := uuid.Validate(id); err != nil {
		return NotRestorable(id, err)
	}
	return nil
}

// CopyLines forks a session that is a file of lines. It writes what edit makes of each line, up to
// and including the first for which edit says that it is the last. It reports whether there was one.
func CopyLines(from, to string, edit func(line []byte) (edited []byte, last bool)) (cut bool, err error) {
	source, err := os.Open(from)
	if err != nil {
		return false, err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return false, err
	}
	target, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return false, err
	}
	in := bufio.NewReader(source)
	out := bufio.NewWriter(target)
	for !cut && err == nil {
		var line []byte
		line, err = in.ReadBytes('\n')
		if err == nil { // A line with no end is still being written.
			line, cut = edit(line)
			_, err = out.Write(line)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return cut, errors.Join(err, out.Flush(), target.Close())
}
