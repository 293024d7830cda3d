package journal

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Version is the format version of the journal's files.
const Version = 1

const (
	magic = "BOBBINJ"
	// Every file starts with the magic and one byte of version.
	headerSize    = len(magic) + 1
	stateName     = "state"
	stateSize     = headerSize + 8 + 8 + 1
	segmentSuffix = ".seg"
)

func header() []byte { return append([]byte(magic), Version) }

// hasHeader reports whether content starts as a journal file does. Another version is an error.
func hasHeader(path string, content []byte) (bool, error) {
	if len(content) < headerSize || !bytes.HasPrefix(content, []byte(magic)) {
		return false, nil
	}
	if version := content[len(magic)]; version != Version {
		return false, fmt.Errorf("%s has format version %d, and this program reads version %d", path, version, Version)
	}
	return true, nil
}

// state is what must outlive the records. It fits one sector, so it is overwritten in place.
type state struct {
	// starts counts the times that the journal was opened.
	starts       uint64
	acknowledged uint64
	inRun        bool
}

func (s state) write(file *os.File) error {
	content := binary.BigEndian.AppendUint64(header(), s.starts)
	content = append(binary.BigEndian.AppendUint64(content, s.acknowledged), 0)
	if s.inRun {
		content[stateSize-1] = 1
	}
	_, err := file.WriteAt(content, 0)
	return err
}

func readState(file *os.File) (state, error) {
	content, err := io.ReadAll(file)
	if err != nil {
		return state{}, err
	}
	if ok, err := hasHeader(file.Name(), content); !ok || len(content) < stateSize {
		return state{}, err
	}
	return state{
		starts:       binary.BigEndian.Uint64(content[headerSize:]),
		acknowledged: binary.BigEndian.Uint64(content[headerSize+8:]),
		inRun:        content[stateSize-1] == 1,
	}, nil
}

// segment is a file of records, named after the offset of its first.
type segment struct {
	path string
	// size counts the header and the whole records.
	size int64
	// last is the offset of the last record, or zero if there is none.
	last uint64
}

func (j *Journal) startSegment() error {
	path := filepath.Join(j.dir, fmt.Sprintf("%020d%s", j.next, segmentSuffix))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if j.active != nil {
		_ = j.active.Close()
	}
	j.active = file
	j.segments = append(j.segments, &segment{path: path, size: int64(headerSize)})
	j.size += int64(headerSize)
	_, err = file.Write(header())
	return err
}
