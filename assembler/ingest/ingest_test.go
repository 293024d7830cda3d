package ingest_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/assembler/ingest"
	"bobbin.dev/bobbin/protocol"
)

func TestIngest(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Ingest")
}

var _ = DescribeTable("A tool call's glyph", func(server, glyph string, stored event.Type) {
	checker, err := ingest.New(ingest.Plugin{ID: "acme", Icons: []string{"rocket"}})
	Expect(err).NotTo(HaveOccurred())
	item := &event.Item{Type: event.ItemToolCall, ID: "a", Server: server, Presentation: protocol.NewPresentation("Calling", "Called", glyph)}
	Expect(checker.Check(event.NewItem(event.TypeItemStarted, "turn", item), "p").Type).To(Equal(stored))
},
	Entry("may be built in", "shop", "Zap", event.TypeItemStarted),
	Entry("may be declared", "shop", "acme/rocket", event.TypeItemStarted),
	Entry("may not be undeclared", "shop", "acme/comet", event.TypeUnhandled),
	Entry("may not be another plugin's", "shop", "other/rocket", event.TypeUnhandled),
	Entry("may be anything on a dynamic tool", protocol.DynamicToolServer, "other/rocket", event.TypeItemStarted),
)
