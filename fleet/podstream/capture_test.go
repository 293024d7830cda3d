package podstream

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/bridgepod/stream"
)

func TestPodStream(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Pod stream")
}

var _ = DescribeTable("A capture", func(between stream.Record, want []uint64) {
	capture := &Capture{}
	capture.Add(stream.Record{Offset: 1, Kind: stream.KindOutput})
	capture.Add(between)
	capture.Add(stream.Record{Offset: between.Offset + 1, Kind: stream.KindOutput})
	records, _ := capture.Records()
	var offsets []uint64
	for _, record := range records {
		offsets = append(offsets, record.Offset)
	}
	Expect(offsets).To(Equal(want))
},
	Entry("leaves out ticks", stream.Record{Offset: 2, Kind: stream.KindTick}, []uint64{1, 3}),
	Entry("begins again after a record that is too long to keep", stream.Record{Offset: 2, Kind: stream.KindOutput, Data: make([]byte, captureBytes+1)}, []uint64{3}),
	Entry("begins again after records that it has not seen", stream.Record{Offset: 5, Kind: stream.KindOutput}, []uint64{5, 6}),
)
