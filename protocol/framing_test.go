package protocol_test

import (
	"io"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/protocol"
)

var _ = Describe("LineReader", func() {
	It("strips terminators, and returns an unterminated last line", func() {
		long := strings.Repeat("x", 200_000)
		lines := protocol.NewLineReader(strings.NewReader("a\r\n\n" + long + "\r\n" + long))
		for _, want := range []string{"a", "", long, long} {
			Expect(lines.Next()).To(BeEquivalentTo(want))
		}
		Expect(lines.Next()).Error().To(MatchError(io.EOF))
	})

	It("takes a line of 64 MiB, discards longer ones, and reads on", func() {
		full := strings.Repeat("x", protocol.MaxLineBytes)
		var parts []io.Reader
		for _, part := range []string{full, "\r\n", full, "x\n", full, full, "\nnext\n"} {
			parts = append(parts, strings.NewReader(part))
		}
		lines := protocol.NewLineReader(io.MultiReader(parts...))
		line, err := lines.Next()
		Expect(len(line), err).To(Equal(protocol.MaxLineBytes)) //nolint:ginkgolinter // HaveLen would print the line.
		Expect(lines.Next()).Error().To(MatchError(protocol.ErrLineTooLong))
		Expect(lines.Next()).Error().To(MatchError(protocol.ErrLineTooLong))
		Expect(lines.Next()).To(BeEquivalentTo("next"))
	})
})

var _ = Describe("messages", func() {
	parse := func(line string) protocol.Message {
		GinkgoHelper()
		m, err := protocol.ParseMessage([]byte(line))
		Expect(err).NotTo(HaveOccurred())
		return m
	}

	It("tells the three forms apart", func() {
		Expect(parse(`{"id":0,"method":"m"}`).IsRequest()).To(BeTrue())
		Expect(parse(`{"id":null,"method":"m","extra":1}`).IsNotification()).To(BeTrue())
		Expect(parse(`{"id":"a","result":null,"error":null}`)).To(And(Satisfy(protocol.Message.IsResponse), HaveField("Error", BeNil())))
	})

	It("refuses what is not a message", func() {
		for _, line := range []string{"", "hello", "null", "[]", "{}", `{"id":{}}`, `{"id":1} x`} {
			Expect(protocol.ParseMessage([]byte(line))).Error().To(HaveOccurred(), line)
		}
	})

	It("survives a lone surrogate and bad UTF-8, in both directions", func() {
		var params protocol.ErrorParams
		Expect(protocol.Unmarshal(parse(`{"method":"error","params":{"message":"a\ud83d`+"\xff"+`"}}`).Params, &params)).To(Succeed())
		Expect(params.Message).To(Equal("a\ufffd\ufffd"))
		Expect(protocol.Marshal("\xff")).To(BeEquivalentTo("\"\ufffd\""))
	})

	It("keeps an id's type, and writes no method or error in a result", func() {
		for _, id := range []string{`7`, `"7"`, `1.5`} {
			Expect(protocol.EncodeResult(parse(`{"method":"m","id":`+id+`}`).ID, nil)).To(BeEquivalentTo(`{"jsonrpc":"2.0","id":` + id + `,"result":{}}` + "\n"))
		}
		Expect(protocol.EncodeError(protocol.StringID("a"), protocol.Errorf(-1, "no"))).To(MatchJSON(`{"jsonrpc":"2.0","id":"a","error":{"code":-1,"message":"no"}}`))
	})

	It("sends {} for no params, and raw params on one line", func() {
		Expect(protocol.EncodeRequest(protocol.IntID(1), "m", nil)).To(MatchJSON(`{"jsonrpc":"2.0","id":1,"method":"m","params":{}}`))
		Expect(protocol.EncodeNotification("m", parse("{\"id\":1,\"params\":{\n\"a\": 1}}").Params)).To(BeEquivalentTo(`{"jsonrpc":"2.0","method":"m","params":{"a":1}}` + "\n"))
	})

	DescribeTable("hints", func(failure string, want *protocol.Hint) {
		m := parse(`{"id":1,"error":` + failure + `}`)
		Expect(m.Error).To(HaveOccurred())
		Expect(m.Error.Hint()).To(Equal(want))
	},
		Entry("present", `{"code":-32001.0,"message":"m","data":{"recovery":{"kind":"staleTurn","message":"m","retryable":true}}}`,
			&protocol.Hint{Kind: protocol.HintStaleTurn, Message: "m", Retryable: true}),
		Entry("no data", `{"code":-32001,"message":"m"}`, nil),
		Entry("validation issues", `{"code":-32602,"message":"m","data":[{"path":[]}]}`, nil),
		Entry("an unknown kind", `{"code":1,"message":"m","data":{"recovery":{"kind":"turnBusy"}}}`, nil),
		Entry("a malformed error", `"broken"`, nil),
	)
})

func FuzzParseMessage(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":"a","method":"turn/steer","params":{"input":[{"type":"text","text":""}],"options":{}}}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		m, err := protocol.ParseMessage(line)
		if err != nil || !m.IsRequest() {
			return
		}
		_ = protocol.DecodeParams(m.Params, &protocol.TurnSteerParams{})
		reply, _ := protocol.EncodeResult(m.ID, nil)
		if back, err := protocol.ParseMessage(reply); err != nil || !back.IsResponse() {
			t.Fatalf("the reply to %q is %q: %v", line, reply, err)
		}
	})
}
