package journal

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"bobbin.dev/bobbin/bridgepod/stream"
)

// startShift gives each opening of the journal its own range of offsets, so that none is used
// twice even if records that the manager has seen were lost.
const startShift = 40

// Open opens or creates the journal in dir, which is full at limit bytes. It keeps every whole
// record up to the first damage in each segment, and closes a run that was left open.
func Open(dir string, limit int64) (*Journal, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	stateFile, err := os.OpenFile(filepath.Join(dir, stateName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	j := &Journal{dir: dir, limit: max(limit, minLimit), stateFile: stateFile, lastTime: time.Now()}
	if err := j.recover(); err != nil {
		_ = j.Close()
		return nil, fmt.Errorf("opening the journal: %w", err)
	}
	return j, nil
}

func (j *Journal) recover() (err error) {
	j.state, err = readState(j.stateFile)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(j.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), segmentSuffix) {
			if err := j.recoverSegment(filepath.Join(j.dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	if seen := max(j.last, j.state.acknowledged); seen > 0 {
		j.state.starts = max(j.state.starts, seen>>startShift+1)
	}
	j.next = j.state.starts<<startShift + 1
	if j.next <= j.last {
		return errors.New("its offsets are used up")
	}
	j.state.starts++
	if err := errors.Join(j.state.write(j.stateFile), j.stateFile.Sync()); err != nil {
		return err
	}
	if err := j.startSegment(); err != nil || !j.state.inRun {
		return err
	}
	exit, err := json.Marshal(stream.RunExited{Cause: "the pod's sidecar restarted, which ended the bridge", Recovered: true})
	if err != nil {
		return fmt.Errorf("encoding the end of the run: %w", err)
	}
	return j.write(stream.KindRunExited, exit)
}

func (j *Journal) recoverSegment(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	ok, err := hasHeader(path, content)
	if err != nil {
		return err
	} else if !ok {
		return os.Remove(path)
	}
	found := &segment{path: path, size: int64(headerSize)}
	for rest := content[headerSize:]; len(rest) > 0; {
		var record stream.Record
		record, rest, err = stream.NextRecord(rest)
		if err != nil || record.Offset <= j.last {
			if !errors.Is(err, io.ErrUnexpectedEOF) {
				slog.Warn("dropping the damaged end of a journal segment", "path", path, "position", found.size)
			}
			break
		}
		if record.Kind == stream.KindRunStarted || record.Kind == stream.KindRunExited {
			j.state.inRun = record.Kind == stream.KindRunStarted
		}
		j.last = record.Offset
		found.last = record.Offset
		found.size = int64(len(content) - len(rest))
	}
	if found.last == 0 {
		return os.Remove(path)
	}
	j.segments = append(j.segments, found)
	j.size += found.size
	return os.Truncate(path, found.size)
}
