package sidecar

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A reader that finds a few bytes, streakToNap times running and each within busyGap, naps so
	// that they gather. A busy bridge then costs a wake-up a millisecond, and a quiet one no delay.
	busyGap     = 200 * time.Microsecond
	streakToNap = 8
	fewBytes    = 32 << 10
	nap         = time.Millisecond
)

// pipe reads one of the bridge's outputs. After the run's end it yields all that was written, and
// ends even if some process keeps the pipe open.
type pipe struct {
	file *os.File
	// overrun says that the run has ended and the journal has no room for a straggler's output.
	overrun func() bool
	rest    io.Reader
	streak  int
}

func (s *sidecar) newPipe(run context.Context, file *os.File) *pipe {
	context.AfterFunc(run, func() { _ = file.SetReadDeadline(time.Now().Add(drainPatience)) })
	return &pipe{file: file, overrun: func() bool { return run.Err() != nil && s.journal.Full() }}
}

func (p *pipe) Read(buffer []byte) (int, error) {
	if p.rest == nil && !p.overrun() {
		if p.streak >= streakToNap {
			time.Sleep(nap)
		}
		began := time.Now()
		n, err := p.file.Read(buffer)
		switch {
		case time.Since(began) > busyGap:
			p.streak = 0
		case n >= fewBytes || n == len(buffer):
			p.streak = min(p.streak, streakToNap-1)
		default:
			p.streak++
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
	}
	if p.rest == nil {
		p.rest = p.buffered()
	}
	return p.rest.Read(buffer)
}

// buffered takes what the pipe holds now, whatever its deadline.
func (p *pipe) buffered() io.Reader {
	var content []byte
	if raw, err := p.file.SyscallConn(); err == nil {
		_ = raw.Control(func(descriptor uintptr) {
			size, _ := unix.IoctlGetUint32(int(descriptor), unix.TIOCINQ)
			content = make([]byte, size)
			n, _ := unix.Read(int(descriptor), content)
			content = content[:max(n, 0)]
		})
	}
	return bytes.NewReader(content)
}
