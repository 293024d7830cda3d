package sidecar

import (
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// drainPatience is how long a pipe may stay open after the bridge has exited.
	drainPatience = time.Second

	// A reader that finds a few bytes, streakToNap times running and each within busyGap, naps so
	// that they gather. A busy bridge then costs one wake-up a nap, and a quiet one no delay.
	busyGap     = 2 * time.Millisecond
	streakToNap = 8
	fewBytes    = 128 << 10
	nap         = 3 * time.Millisecond
	// answerReads is how many more reads go without a nap after a command, for a short turn's few lines.
	answerReads = 24
)

// pipe reads one of the bridge's outputs. After the run's end it yields all that was written, and
// ends even if some process keeps the pipe open.
//
// It waits in poll, since Go's own poller would wake for every write of the bridge, even in a nap.
type pipe struct {
	file        *os.File
	journalFull func() bool
	// deadline is set when the run ends.
	deadline atomic.Pointer[time.Time]
	// asked says that the bridge has been sent a line since the last read.
	asked atomic.Bool
	// few is fewBytes, or less for a pipe so small that a nap would fill it.
	few    int
	streak int
	rest   io.Reader
}

func newPipe(run context.Context, file *os.File, journalFull func() bool) *pipe {
	capacity, _ := unix.FcntlInt(file.Fd(), unix.F_GETPIPE_SZ, 0)
	p := &pipe{file: file, journalFull: journalFull, few: min(fewBytes, capacity/2)}
	context.AfterFunc(run, func() { p.deadline.Store(new(time.Now().Add(drainPatience))) })
	return p
}

func (p *pipe) Read(buffer []byte) (int, error) {
	if p.rest != nil {
		return p.rest.Read(buffer)
	}
	if p.asked.Swap(false) {
		p.streak = -answerReads
	}
	if p.streak >= streakToNap {
		time.Sleep(nap)
	}
	began := time.Now()
	if !p.await() {
		buffered, _ := unix.IoctlGetUint32(int(p.file.Fd()), unix.TIOCINQ)
		p.rest = io.LimitReader(p.file, int64(buffered))
		return p.rest.Read(buffer)
	}
	waited := time.Since(began)
	n, err := p.file.Read(buffer)
	switch {
	case waited > busyGap:
		p.streak = 0
	case n >= min(p.few, len(buffer)):
		p.streak = min(p.streak, streakToNap-1)
	default:
		p.streak++
	}
	return n, err
}

// await waits until a read would not block. It reports false if the run has ended, and there is no
// more time or room for what a straggler writes.
func (p *pipe) await() bool {
	for {
		patience := drainPatience
		if deadline := p.deadline.Load(); deadline != nil {
			patience = time.Until(*deadline)
			if patience <= 0 || p.journalFull() {
				return false
			}
		}
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(p.file.Fd()), Events: unix.POLLIN}}, int(patience.Milliseconds())+1)
		if ready > 0 || err != nil && !errors.Is(err, unix.EINTR) {
			return true
		}
	}
}
