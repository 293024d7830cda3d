package kit

import (
	"io"
	"sync"
)

// maxPendingBytes is how far senders may run ahead of a slow reader.
const maxPendingBytes = 256 << 10

// output needs no timer. An idle writer takes a line at once, and lines that arrive during a write
// go out together in the next.
type output struct {
	mu       sync.Mutex
	hasLines sync.Cond
	hasRoom  sync.Cond
	pending  []byte
	closed   bool
}

func newOutput() *output {
	o := &output{}
	o.hasLines.L = &o.mu
	o.hasRoom.L = &o.mu
	return o
}

// write queues whole lines. After close it drops them, since nobody is reading.
func (o *output) write(lines []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.pending) >= maxPendingBytes && !o.closed {
		o.hasRoom.Wait()
	}
	if !o.closed {
		o.pending = append(o.pending, lines...)
		o.hasLines.Signal()
	}
}

func (o *output) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.hasLines.Signal()
	o.hasRoom.Broadcast()
}

// drain writes until the output is closed and empty, or w fails.
func (o *output) drain(w io.Writer) error {
	defer o.close()
	var batch []byte
	for {
		batch = o.swap(batch)
		if len(batch) == 0 {
			return nil
		}
		if _, err := w.Write(batch); err != nil {
			return err
		}
	}
}

func (o *output) swap(spare []byte) []byte {
	if cap(spare) > 4*maxPendingBytes {
		spare = nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.pending) == 0 && !o.closed {
		o.hasLines.Wait()
	}
	batch := o.pending
	o.pending = spare[:0]
	o.hasRoom.Broadcast()
	return batch
}
