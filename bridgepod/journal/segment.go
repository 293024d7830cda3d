package journal

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	maxSegment = 4 << 20
	// maxHeld is how much may wait in memory for the manager while the disk is full.
	maxHeld = 16 << 20
	// diskRetry is how long records go to memory before the disk is tried again.
	diskRetry = 5 * time.Second
)

// segment is a file of records, named after the offset of its first.
type segment struct {
	path string
	// held is the content of a segment that the disk had no room for. It has no file, and only grows.
	held      []byte
	heldSince time.Time
	// size is the length in bytes of the header and of all complete records.
	size int64
	// last is the offset of the last record, or zero if there is none.
	last uint64
}

func diskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

func (j *Journal) tail() *segment { return j.segments[len(j.segments)-1] }

// startSegment starts a new segment on the disk, or in memory if the disk is full.
func (j *Journal) startSegment() error {
	path := filepath.Join(j.dir, fmt.Sprintf("%020d%s", j.next, segmentSuffix))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return j.holdInMemory(err)
	}
	j.addSegment(&segment{path: path}, file)
	if _, err := file.Write(header()); err != nil {
		return j.holdInMemory(err)
	}
	return nil
}

// holdInMemory starts a segment in memory if cause is a full disk. It returns any other cause unchanged.
func (j *Journal) holdInMemory(cause error) error {
	if !diskFull(cause) {
		return cause
	}
	if j.held == 0 {
		slog.Warn("keeping the journal in memory until the disk has room", "cause", cause)
	}
	j.addSegment(&segment{held: header(), heldSince: time.Now()}, nil)
	j.held += int64(headerSize)
	return nil
}

func (j *Journal) addSegment(s *segment, file *os.File) {
	if j.active != nil {
		_ = j.active.Close()
	}
	s.size = int64(headerSize)
	j.active = file
	j.segments = append(j.segments, s)
	j.size = j.size + s.size
}

// extend adds the next record to the last segment. Half a record that a full disk leaves is never read.
func (j *Journal) extend(record []byte) error {
	if j.active != nil {
		if _, err := j.active.Write(record); err != nil {
			if err := j.holdInMemory(err); err != nil {
				return err
			}
		}
	}
	tail, size := j.tail(), int64(len(record))
	if tail.held != nil {
		tail.held = append(tail.held, record...)
		j.held = j.held + size
	}
	tail.last = j.next
	tail.size = tail.size + size
	j.size = j.size + size
	return nil
}

func (s *segment) complete(limit int64, now time.Time) bool {
	return s.size >= min(limit/4, maxSegment) || s.held != nil && now.Sub(s.heldSince) >= diskRetry
}

func (j *Journal) dropFirstSegment() error {
	first := j.segments[0]
	if first.held == nil {
		if err := os.Remove(first.path); err != nil {
			return err
		}
	}
	j.size = j.size - first.size
	j.held = j.held - int64(len(first.held))
	j.segments[0] = nil
	j.segments = j.segments[1:]
	return nil
}
