package journal_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/bridgepod/journal"
	"bobbin.dev/bobbin/bridgepod/stream"
)

const end = "the end"

// readAll marks the journal's end, and returns the records between after and that mark.
func readAll(g Gomega, j *journal.Journal, after uint64) (records []stream.Record) {
	g.Expect(j.Append(stream.KindTick, []byte(end))).To(Succeed())
	reader := j.NewReader(after)
	defer reader.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	for {
		batch, last, err := reader.Next(ctx, make([]byte, 0, 200))
		g.Expect(err).NotTo(HaveOccurred())
		for len(batch) > 0 {
			var record stream.Record
			record, batch, err = stream.NextRecord(batch)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(record.Offset).To(BeNumerically(">", after))
			after = record.Offset
			if string(record.Data) == end {
				return records
			}
			records = append(records, record)
		}
		g.Expect(last).To(Equal(after))
	}
}

var _ = Describe("A journal", func() {
	var dir string
	var j *journal.Journal
	reopen := func() {
		opened, err := journal.Open(dir, 8<<10)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(opened.Close)
		j = opened
	}
	add := func(kind stream.Kind, data ...string) {
		for _, text := range data {
			Expect(j.Append(kind, []byte(text))).To(Succeed())
		}
	}
	segments := func() []string {
		paths, _ := filepath.Glob(dir + "/*.seg")
		return paths
	}
	BeforeEach(func() {
		dir = GinkgoT().TempDir()
		reopen()
	})

	It("reads from any offset, across segments and buffers", func() {
		for i := 1; i <= 60; i++ {
			add(stream.KindOutput, strings.Repeat("x", i*7))
		}
		for after := range 60 {
			records := readAll(Default, j, uint64(after))
			Expect(records).To(HaveLen(60 - after))
			Expect(records[0].Data).To(HaveLen((after + 1) * 7))
		}
	})

	It("holds writers until there is room, and counts that against the run alone", func(ctx context.Context) {
		add(stream.KindRunStarted, "{}")
		add(stream.KindOutput, strings.Repeat("x", 9<<10))
		Expect(j.Full()).To(BeTrue())
		full := j
		time.AfterFunc(50*time.Millisecond, func() { _ = full.Acknowledge(2) })
		j.WaitRoom(ctx)
		Expect(j.Full()).To(BeFalse())
		Expect(segments()).To(HaveLen(1))
		add(stream.KindRunExited, "{}")
		add(stream.KindRunStarted, "{}")
		Expect(readAll(Default, j, 0)).To(HaveExactElements(HaveField("Paused", BeNumerically(">", 0)), HaveField("Paused", BeZero())))
	})

	It("wakes its reader for a command that fills it, since no other record can follow", func(ctx context.Context) {
		reader, filled := j.NewReader(0), j
		defer reader.Close()
		time.AfterFunc(50*time.Millisecond, func() { _ = filled.Append(stream.KindCommand, make([]byte, 9<<10)) })
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		_, last, err := reader.Next(ctx, nil)
		Expect(err).NotTo(HaveOccurred())
		Expect(j.Full()).To(BeTrue())
		Expect(j.Acknowledge(last)).To(Succeed())
		Expect(j.Full()).To(BeFalse())
	})

	It("remembers acknowledgements, and closes a run whose start was dropped exactly once", func() {
		add(stream.KindRunStarted, "{}")
		add(stream.KindOutput, strings.Repeat("x", 4<<10))
		Expect(j.Acknowledge(2)).To(Succeed())
		reopen()
		reopen()
		Expect(j.Acknowledged()).To(BeEquivalentTo(2))
		Expect(readAll(Default, j, 2)).To(HaveExactElements(And(
			HaveField("Kind", stream.KindRunExited), HaveField("Data", ContainSubstring(`"recovered":true`)))))
	})

	It("cuts a torn tail, and never uses its offsets again", func() {
		add(stream.KindOutput, "whole", "torn")
		info, err := os.Stat(segments()[0])
		Expect(err).NotTo(HaveOccurred())
		Expect(os.Truncate(segments()[0], info.Size()-2)).To(Succeed())
		reopen()
		add(stream.KindOutput, "next")
		Expect(readAll(Default, j, 0)).To(HaveExactElements(HaveField("Data", []byte("whole")), HaveField("Offset", BeNumerically(">", 1<<32))))
		Expect(j.Acknowledge(2)).To(Succeed(), "the manager may have seen the torn record")
	})

	It("refuses an acknowledgement of the future", func() {
		Expect(j.Acknowledge(1)).To(MatchError(ContainSubstring("the journal ends at 0")))
	})

	It("refuses another format version, and leaves it alone", func() {
		Expect(os.WriteFile(segments()[0], []byte("BOBBINJ\x02rest"), 0o600)).To(Succeed())
		Expect(journal.Open(dir, 0)).Error().To(MatchError(ContainSubstring("format version 2")))
		Expect(os.ReadFile(segments()[0])).To(HaveSuffix("rest"))
	})
})

// FuzzSegment damages a segment anywhere after its header. The records before the damage must come
// back, and nothing that was not written.
func FuzzSegment(f *testing.F) {
	const header = "BOBBINJ\x01"
	var intact []byte
	var ends []int
	for i := range 20 {
		intact = stream.AppendRecord(intact, stream.Record{Offset: uint64(i + 1), Kind: stream.KindOutput, Data: bytes.Repeat([]byte("x"), i*15)})
		ends = append(ends, len(intact))
	}
	f.Add(uint16(0), []byte{}, false)
	f.Add(uint16(37), []byte{0xff, 0xff, 0xff, 0xff}, false)
	f.Add(uint16(500), []byte{}, true)
	f.Add(uint16(ends[3]), intact[:ends[1]], true)
	f.Fuzz(func(t *testing.T, position uint16, damage []byte, cut bool) {
		g := NewWithT(t)
		dir := t.TempDir()
		at := int(position) % len(intact)
		content := slices.Concat([]byte(header), intact[:at], damage)
		if !cut {
			content = append(content, intact[min(at+len(damage), len(intact)):]...)
		}
		g.Expect(os.WriteFile(fmt.Sprintf("%s/%020d.seg", dir, 1), content, 0o600)).To(Succeed())
		j, err := journal.Open(dir, 0)
		g.Expect(err).NotTo(HaveOccurred())
		defer j.Close()
		records := readAll(g, j, 0)
		whole, _ := slices.BinarySearch(ends, at+1)
		g.Expect(len(records)).To(BeNumerically(">=", whole))
		for _, record := range records {
			g.Expect(record.Data).To(HaveLen(int(record.Offset-1) * 15))
		}
	})
}
