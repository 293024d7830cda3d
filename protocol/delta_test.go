package protocol_test

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/protocol"
)

func deltaLine(deltas string) []byte {
	return []byte(`{"jsonrpc":"2.0","method":"thread/delta","params":{"threadId":"t","deltas":[` + deltas + `]}}`)
}

func decodeDeltas(line []byte) []protocol.Delta {
	GinkgoHelper()
	threadID, deltas, ok := new(protocol.DeltaDecoder).Decode(line)
	Expect(ok).To(BeTrue())
	Expect(threadID).To(Equal("t"))
	return deltas
}

// minimalDeltas have exactly the members that the wire requires, or show an
// optional zero that differs from absence.
var minimalDeltas = strings.Split(`{"kind":"input.accepted","clientRequestId":"creq_23456789ab"}
{"kind":"input.provider","text":"x"}
{"kind":"turn.open"}
{"kind":"turn.mainRun","state":"idle"}
{"kind":"turn.boundary","status":"failed","error":{"message":""}}
{"kind":"turn.diff","diff":""}
{"kind":"item.open","key":{},"item":{"type":"reasoning","summary":[],"content":["x"]}}
{"kind":"item.open","key":{"providerItemId":"a","parentRef":"p"},"item":{"type":"webFetch","url":"","pattern":null}}
{"kind":"item.open","key":{},"item":{"type":"imageGeneration","prompt":null,"path":null,"error":null,"transparentBackground":false}}
{"kind":"item.open","key":{},"item":{"type":"fileChange","changes":[{"path":"","kind":"add","newText":""}]}}
{"kind":"item.close","key":{},"status":"completed","exitCode":0,"aggregatedOutput":"","item":{"type":"command","command":"","cwd":""}}
{"kind":"item.progress","key":{},"snapshot":{"summary":"s","type":"delegation","childRef":"c","label":"","background":false}}
{"kind":"item.textDelta","key":{"channel":"c"},"channel":"plan","text":""}
{"kind":"item.textClose","key":{},"channel":"plan"}
{"kind":"item.textClose","key":{},"channel":"plan","text":""}
{"kind":"item.outputDelta","key":{},"channel":"command","text":"é\n"}
{"kind":"command.outputSnapshot","key":{},"text":""}
{"kind":"contextWindow","used":null,"estimated":false,"attach":"open"}
{"kind":"context.compacted","noTurnFallback":{"raw":{"jsonrpc":"2.0","method":""},"rawType":""}}
{"kind":"extension.state","extensionKind":"a/b","payload":null}
{"kind":"provider.error","message":"","willRetry":false,"errorInfo":{"category":"billing","providerCode":null,"httpStatusCode":null}}
{"kind":"unhandled","raw":{"jsonrpc":"2.0","method":"m","params":[1.5e3]},"rawType":"","vouchedTurn":false}`, "\n")

var _ = Describe("Deltas", func() {
	It("are written as they were read", func() {
		for i, delta := range decodeDeltas(deltaLine(strings.Join(minimalDeltas, ","))) {
			Expect(delta.Invalid).To(BeNil())
			Expect(json.Marshal(delta)).To(MatchJSON(minimalDeltas[i]))
		}
	})

	DescribeTable("are not written", func(d protocol.Delta, why string) {
		_, err := json.Marshal(d)
		Expect(err).To(MatchError(ContainSubstring(why)))
	},
		Entry("without a known kind", protocol.Delta{Kind: "x"}, "unknown delta kind"),
		Entry("without an item", protocol.Delta{Kind: protocol.KindItemOpen}, "item: is required"),
		Entry("with an empty name", protocol.Delta{Kind: protocol.KindThreadName}, "name: is required"),
		Entry("with a pending boundary", protocol.Delta{Kind: protocol.KindTurnBoundary, Status: "pending"}, "status must be"),
	)

	It("are read as JSON.parse reads them", func() {
		deltas := decodeDeltas([]byte(" {\"params\":{\"deltas\":[{\"text\":1,\"text\":\"a\xff\\ud800\",\"channel\":\"plan\",\"key\":{}," +
			`"status":7,"k\u0069nd":"item.textDelta"},{"kind":"extension.state","extensionKind":"a/b","payload":{"a":{"b":1}, "c":"\udc00","a":{}}}],` +
			`"threadId":"t"},"method":"x","method":"thread\/delta"} `))
		Expect(deltas[0].Text).To(Equal("a\uFFFD\uFFFD"))
		Expect(string(deltas[1].Payload)).To(Equal("{\"a\":{},\"c\":\"\uFFFD\"}"))
	})

	DescribeTable("are invalid alone", func(delta, why string) {
		deltas := decodeDeltas(deltaLine(delta + `,{"kind":"turn.open"}`))
		Expect(deltas).To(HaveExactElements(HaveField("Invalid.Reason", ContainSubstring(why)), HaveField("Kind", protocol.KindTurnOpen)))
	},
		Entry("when not an object", `[1]`, "must be an object"),
		Entry("with an unknown kind", `{"kind":"new"}`, "unknown delta kind"),
		Entry("with a wrong type", `{"kind":"turn.diff","diff":{}}`, "diff: has the wrong type"),
		Entry("with null for a required member", `{"kind":"turn.diff","diff":null}`, "diff: is required"),
		Entry("with an incomplete item", `{"kind":"item.open","key":{},"item":{"type":"command","cwd":""}}`, "item: command: is required"),
		Entry("with a separator in an id", `{"kind":"turn.open","providerTurnId":"\u001f"}`, "U+001F"),
		Entry("with a bare extension", `{"kind":"item.open","key":{},"item":{"type":"extension","kind":"a/b"}}`, "needs a presentation"),
		Entry("when too deep", `{"kind":"extension.state","extensionKind":"a/b","payload":`+strings.Repeat("[", 1e5)+strings.Repeat("]", 1e5)+`}`, "deeper"),
	)

	DescribeTable("are not found", func(line string) {
		_, _, ok := new(protocol.DeltaDecoder).Decode([]byte(line))
		Expect(ok).To(BeFalse())
	},
		Entry("in an empty line", ""),
		Entry("in another method", `{"method":"x","params":{"threadId":"t","deltas":[]}}`),
		Entry("in a request", `{"id":1,"method":"thread/delta","params":{"threadId":"t","deltas":[]}}`),
		Entry("in a cut line", `{"method":"thread/delta","params":{"threadId":"t","deltas":[{"kind":"turn.open"}`),
		Entry("before trailing text", string(deltaLine(""))+"x"),
	)
})

// FuzzDeltaDecoder holds the decoder's idea of JSON to the library's.
func FuzzDeltaDecoder(f *testing.F) {
	for _, seed := range append(minimalDeltas, "01", "-", "1.", `"\x"`, "{,}", "[1,]", `{"a":1,}`, "nul", "\"\t\"", "\x00") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, deltas string) {
		line := deltaLine(deltas)
		_, _, ok := new(protocol.DeltaDecoder).Decode(line)
		lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
		if ok && !jsontext.Value(line).IsValid(lenient...) && bytes.Count(line, []byte("[")) < 1000 {
			t.Fatal("accepted invalid JSON")
		}
		if !ok && jsontext.Value("["+deltas+"]").IsValid(lenient...) {
			t.Fatal("refused valid JSON")
		}
	})
}

// FuzzTokenLine holds the short cut for tokens to the general reader, which a leading space forces.
func FuzzTokenLine(f *testing.F) {
	const token = `{"kind":"item.textDelta","key":{"providerItemId":"a","parentRef":"p"},"channel":"plan","text":"x","providerTurnId":"t"}`
	f.Add(token + `,{"kind":"item.outputDelta","text":"é\n\"\ud83d\ude00","channel":"command","key":{"channel":"c"}}`)
	for _, change := range [][2]string{
		{`"x"`, "\"\xff\""}, {`"x"`, `"\ud800"`}, {`"x"`, "\"\t\""}, {`"x"`, `"\x"`}, {`"x"`, `"\`}, {`"x"`, `null`}, {`"x"`, `"x","text":"y"`},
		{`,"text":"x"`, ``}, {`"plan"`, `"command"`}, {`"t"`, `"\u001f"`}, {`"t"`, `"t","key":{"channel":"c"}`}, {`"p"}`, `"p",}`}, {`"t"}`, `"t"},`},
	} {
		f.Add(strings.Replace(token, change[0], change[1], 1))
	}
	f.Fuzz(func(t *testing.T, deltas string) {
		line := deltaLine(deltas)
		_, fast, _ := new(protocol.DeltaDecoder).Decode(line)
		_, general, _ := new(protocol.DeltaDecoder).Decode(append([]byte(" "), line...))
		if !reflect.DeepEqual(fast, general) {
			t.Fatalf("the short cut read %+v, and the general reader %+v", fast, general)
		}
	})
}
