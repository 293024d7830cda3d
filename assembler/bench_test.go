package assembler_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"bobbin.dev/bobbin/assembler"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/assembler/mask"
)

// benchmark decodes, folds and masks one line an operation. It flushes, and
// checkpoints if asked, every 512.
func benchmark(b *testing.B, lines [][]byte, checkpoint bool) {
	s := newSession(assembler.Config{Masker: mask.New([]string{secret, "ghp_" + strings.Repeat("A1b2", 9), "AKIAIOSFODNN7EXAMPLE"})})
	s.fold(turnOpen, "turn.open turn:'01a021ee-afb1-7ab3-8c1c-7ca6c06dca6b'")
	var decoder assembler.Decoder
	var out []event.Event
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		_, deltas, _ := decoder.Decode(lines[i%len(lines)])
		out = s.Fold(out, deltas, time.Time{})
		if i%512 == 511 {
			out = s.Flush(out)[:0]
			if checkpoint {
				s.Checkpoint()
			}
		}
	}
}

func BenchmarkTextDelta(b *testing.B) {
	const turn = ",turn:'01a021ee-afb1-7ab3-8c1c-7ca6c06dca6b'"
	const key = "id:'msg_04e70aae9b540712016a87a9a92be487d08388f6790ef2f428'"
	lines := [][]byte{line(open(key, "{type:'agentMessage',text:''}") + turn)}
	for word := range strings.FieldsSeq(strings.Repeat(`The tests pass now, as the lock is held.\n `, 200)) {
		lines = append(lines, line(say(key, " "+word)+turn))
	}
	b.Run("usual", func(b *testing.B) { benchmark(b, lines, true) })
	// A leading space keeps a line off the decoder's short cut.
	for i := range lines {
		lines[i] = append([]byte(" "), lines[i]...)
	}
	b.Run("jsontext", func(b *testing.B) { benchmark(b, lines, true) })
}

func BenchmarkItemEvent(b *testing.B) {
	const item = "{type:'command',command:'go test ./sync/...',cwd:'/workspace/shop'}," +
		"presentation:{label:{pending:'Running command',completed:'Ran command'},icon:{glyph:'Terminal'},title:'go test ./sync/...'}"
	var lines [][]byte
	for i := range 4096 {
		key := fmt.Sprintf("id:'toolu_01DELyv79QQJP4jHzu7f%04d'", i)
		lines = append(lines, line(open(key, item)), line(done(key, item)+`,exitCode:0,aggregatedOutput:'ok  \tshop/sync\t0.412s\n'`))
	}
	b.Run("fold", func(b *testing.B) { benchmark(b, lines, false) })
	b.Run("checkpointed", func(b *testing.B) { benchmark(b, lines, true) })
}
