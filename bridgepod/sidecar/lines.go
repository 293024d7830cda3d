package sidecar

import (
	"bytes"
	"io"
)

// splitLines reads source to its end, size bytes at a time, and gives emit runs of whole lines,
// which it may overwrite but not keep. A line of more than limit bytes is skipped, and its length
// goes to dropped. A last line without a newline gets one. size must not exceed limit.
func splitLines(source io.Reader, size, limit int, emit func(lines []byte), dropped func(length int)) {
	usual := make([]byte, size)
	buffer := usual
	held := 0
	skipped := 0
	for {
		if held == len(buffer) {
			buffer = append(make([]byte, 0, min(4*held, limit+1)), buffer...)
			buffer = buffer[:cap(buffer)]
		}
		n, err := source.Read(buffer[held:min(held+size, len(buffer))])
		if err != nil && n == 0 {
			if skipped > 0 {
				dropped(skipped)
			} else if held > 0 {
				emit(append(buffer[:held], '\n'))
			}
			return
		}
		start, end := 0, held+n
		if skipped > 0 {
			newline := bytes.IndexByte(buffer[:end], '\n')
			if newline < 0 {
				skipped += n
				continue
			}
			dropped(skipped + newline)
			start = newline + 1
			skipped = 0
		}
		if newline := bytes.LastIndexByte(buffer[held:end], '\n'); newline >= 0 {
			if whole := held + newline + 1; whole > start {
				emit(buffer[start:whole])
				start = whole
			}
			held = copy(usual, buffer[start:end])
			buffer = usual
		} else if end > limit {
			buffer = usual
			held = 0
			skipped = end
		} else {
			held = end
		}
	}
}
