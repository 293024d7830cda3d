package podstream

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"bobbin.dev/bobbin/assembler/mask"
	"bobbin.dev/bobbin/bridgepod/stream"
)

// captureBytes bounds what is kept of each kind of traffic, so that a flood of output leaves the stderr.
const captureBytes = 128 << 10

// Capture keeps a pod's latest records for bug reports, in memory alone, since they are not masked. It
// has no holes, since the text after one could be the end of a secret.
type Capture struct {
	mu           sync.Mutex
	wire, stderr ring
	secrets      []string
	last         uint64
}

type ring struct {
	records []stream.Record
	size    int
}

func (r *ring) add(record stream.Record) {
	if len(record.Data) > captureBytes {
		*r = ring{}
		return
	}
	// A small record must not keep its whole frame in memory.
	if len(record.Data) < captureBytes/8 {
		record.Data = bytes.Clone(record.Data)
	}
	r.records = append(r.records, record)
	r.size = r.size + len(record.Data) + stream.RecordHeaderSize
	for r.size > captureBytes {
		r.size -= len(r.records[0].Data) + stream.RecordHeaderSize
		r.records[0] = stream.Record{}
		r.records = r.records[1:]
	}
}

// Add keeps a record, and forgets the oldest.
func (c *Capture) Add(record stream.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Another replica has served the pod meanwhile, its sidecar has restarted, or it sends a record again.
	if record.Offset != c.last+1 {
		c.wire = ring{}
		c.stderr = ring{}
	}
	c.last = record.Offset
	switch record.Kind {
	case stream.KindTick:
	case stream.KindStderr:
		c.stderr.add(record)
	default:
		c.wire.add(record)
	}
}

// SetSecrets forgets an earlier pod's records, whose secrets a new pod does not know.
func (c *Capture) SetSecrets(values []string, newPod bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.secrets = values
	if newPod {
		c.wire = ring{}
		c.stderr = ring{}
	}
}

// Records gives the latest records of the claim's pod, oldest first and of all its threads, with the
// masker that they must go through.
func (c *Capture) Records() ([]stream.Record, *mask.Masker) {
	c.mu.Lock()
	defer c.mu.Unlock()
	records := slices.Concat(c.wire.records, c.stderr.records)
	slices.SortFunc(records, func(a, b stream.Record) int { return cmp.Compare(a.Offset, b.Offset) })
	return records, mask.New(c.secrets)
}
