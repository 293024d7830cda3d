package server

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/procfs"

	"github.com/go-json-experiment/json"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/store/share"
	. "bobbin.dev/bobbin/test/expect"
	"bobbin.dev/bobbin/timeline"
)

const largeItem = 14 << 20

// noise does not compress, so the store holds as much as it is given.
func noise(size int) string {
	random := make([]byte, size*3/4)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	return base64.StdEncoding.EncodeToString(random)
}

func completed(output string) []event.Event {
	item := event.Item{Type: event.ItemCommandExecution, ID: "big", Command: "cat", Status: "completed", AggregatedOutput: &output}
	return []event.Event{event.New(event.TypeItemCompleted, "turn", item)}
}

func started(diff string) []event.Event {
	item := event.Item{Type: event.ItemFileChange, ID: "big", Status: "pending", Changes: []event.Change{{Path: "a", Kind: "add", Diff: diff}}}
	return []event.Event{event.New(event.TypeItemStarted, "turn", item)}
}

func streamed(output string) (events []event.Event) {
	for piece := range slices.Chunk([]byte(output), 64<<10) {
		events = append(events, event.Event{Type: event.TypeCommandOutputDelta, TurnID: "turn", ItemID: "big", Delta: string(piece)})
	}
	return events
}

func liveHeap() int64 {
	// The second collection empties the pools of buffers.
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

var _ = DescribeTable("Followers that have stopped reading hold a large item once, and miss none of it", func(path string, shape func(string) []event.Event) {
	const followers = 12
	thread := newServed(GinkgoTB())
	text := noise(largeItem)
	thread.commit(shape(text)...)
	before := liveHeap()
	var bodies []io.ReadCloser
	for range followers {
		body := thread.get(path)
		defer body.Close()
		bodies = append(bodies, body)
	}
	Eventually(liveHeap, "20s").Should(BeNumerically("<", before+4*largeItem))

	whole := thread.get(path)
	defer whole.Close()
	wanted := Must(io.ReadAll(whole))
	Expect(bytes.Contains(wanted, []byte(text[largeItem-100:]))).To(BeTrue())
	Expect(len(wanted)).To(BeNumerically(">", largeItem))
	for _, body := range bodies {
		Expect(sha256.Sum256(Must(io.ReadAll(body)))).To(Equal(sha256.Sum256(wanted)))
	}
},
	Entry("as an event", "/events", completed),
	Entry("as the last event", "/events?tail=1", completed),
	Entry("as streamed events", "/events", streamed),
	Entry("as a finished row", "/rows", completed),
	Entry("as an open row", "/rows", started),
	Entry("as a streamed row", "/rows", streamed),
)

var _ = It("A follower that has stopped reading is cut off when another needs the memory", func() {
	thread := newServed(GinkgoTB())
	thread.server.lines = share.NewPool[[sha256.Size]byte, []byte](largeItem, time.Millisecond)
	thread.commit(completed(noise(largeItem))...)
	stalled := thread.get("/events")
	defer stalled.Close()
	other := thread.get("/rows")
	defer other.Close()
	Expect(io.Copy(io.Discard, other)).To(BeNumerically(">", largeItem))
	_, err := io.Copy(io.Discard, stalled)
	Expect(err).To(MatchError(io.ErrUnexpectedEOF))
})

var _ = It("A line of rows is whole JSON, with small rows around and between the large ones", func() {
	thread := newServed(GinkgoTB())
	var events []event.Event
	for i, size := range []int{4, 2 << 20, 8, 3 << 20, 12} {
		events = append(events, event.Event{Type: event.TypeAgentMessageDelta, ItemID: strconv.Itoa(i), Delta: noise(size)})
	}
	thread.commit(events...)
	body := thread.get("/rows")
	defer body.Close()
	var line struct {
		Sequence int64          `json:"sequence"`
		Rows     []timeline.Row `json:"rows"`
	}
	Expect(json.UnmarshalRead(body, &line)).To(Succeed())
	Expect(line.Sequence).To(BeEquivalentTo(len(events)))
	Expect(slices.EqualFunc(line.Rows, events, func(row timeline.Row, e event.Event) bool { return row.Text == e.Delta })).To(BeTrue())
})

// deadlines is a response that notes its write deadline.
type deadlines struct {
	*httptest.ResponseRecorder
	latest time.Time
}

func (d *deadlines) SetWriteDeadline(deadline time.Time) error {
	d.latest = deadline
	return nil
}

var _ = DescribeTable("Every answer has a write deadline", func(path string, status int) {
	server := newServed(GinkgoTB()).server
	handler := server.Handler()
	server.readers.Add(sha256.Sum256(nil), reader{namespace: "team", until: time.Now().Add(time.Hour)}, time.Hour)
	response := &deadlines{ResponseRecorder: httptest.NewRecorder()}
	handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	Expect(response.Code).To(Equal(status))
	Expect(response.latest).NotTo(BeZero())
},
	Entry(nil, "/v1/namespaces/team/threads", http.StatusOK),
	Entry(nil, "/v1/namespaces/team/threads/thr_1/events", http.StatusNotFound),
	Entry(nil, "/v1/namespaces/other/threads", http.StatusForbidden),
)

// BenchmarkFollowers reports the process's peak memory when 100 followers get one item of 14 MB. The peak
// never falls, so run one case at a time.
func BenchmarkFollowers(b *testing.B) {
	for _, form := range []string{"events", "rows"} {
		b.Run(form, func(b *testing.B) {
			thread := newServed(b)
			thread.commit()
			item := completed(noise(largeItem))
			for b.Loop() {
				var followers sync.WaitGroup
				for range 100 {
					body := thread.get("/" + form + "?follow=true")
					followers.Go(func() {
						defer body.Close()
						if _, err := bufio.NewReader(body).Discard(largeItem); err != nil {
							b.Error(err)
						}
					})
				}
				thread.commit(item...)
				followers.Wait()
			}
			self, err := procfs.Self()
			if err != nil {
				b.Fatal(err)
			}
			status, err := self.NewStatus()
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(status.VmHWM>>20), "peak-MiB")
		})
	}
}
