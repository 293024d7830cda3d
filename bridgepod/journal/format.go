package journal

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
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
		return state{}, fmt.Errorf("reading the journal's state: %w", err)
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
