package server

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/assembler/mask"
	"bobbin.dev/bobbin/bridgepod/stream"
)

var _ = Describe("A capture", func() {
	const secret = "sk-QZJXWVKY-4719"
	output := func(line string) stream.Record {
		return stream.Record{Kind: stream.KindOutput, Data: []byte(line + "\n")}
	}
	delta := func(thread, format string, args ...any) stream.Record {
		return output(`{"jsonrpc":"2.0","method":"thread/delta","params":{"threadId":"` + thread + `","deltas":[` + fmt.Sprintf(format, args...) + `]}}`)
	}
	text := func(item, piece string) stream.Record {
		return delta("mine", `{"kind":"item.textDelta","key":{"providerItemId":%q},"channel":"agentMessage","text":%q}`, item, piece)
	}
	start := func(id int, thread string) stream.Record {
		return stream.Record{Kind: stream.KindCommand, Data: fmt.Appendf(make([]byte, commandNumberSize),
			`{"jsonrpc":"2.0","id":%d,"method":"turn/start","params":{"threadId":%q,"options":{"envVars":{"A":"private"}}}}`, id, thread)}
	}
	all := func(records ...stream.Record) string {
		captured := capture("mine", records, mask.New([]string{secret}))
		return captured.Bridge + captured.Runtime + captured.Stderr
	}

	It("keeps one thread's requests, responses and deltas", func() {
		Expect(all(
			start(1, "mine"), start(2, "theirs"),
			output(`{"jsonrpc":"2.0","id":2,"result":"for them"}`), output(`{"jsonrpc":"2.0","id":1,"result":"for me"}`),
			delta("theirs", `{"kind":"turn.open"}`), text("a", "hello"), output("not JSON"),
		)).To(And(ContainSubstring("for me"), ContainSubstring("hello"), Not(MatchRegexp("them|theirs|private|not JSON"))))
	})

	It("hides a secret wherever it is cut in two", func() {
		for cut := 1; cut < len(secret)-4; cut++ {
			head, tail := secret[:cut], secret[cut:]
			raw := `{"jsonrpc":"2.0","method":"piece","params":{"text":%q}}`
			for name, records := range map[string][]stream.Record{
				"within an item":     {start(1, "mine"), text("a", head), text("b", "meanwhile"), text("a", tail)},
				"across items":       {start(1, "mine"), text("a", head), text("b", tail)},
				"before the capture": {text("a", tail)},
				"on stderr":          {{Kind: stream.KindStderr, Data: []byte(head)}, {Kind: stream.KindStderr, Data: []byte(tail)}},
				"in raw messages": {
					start(1, "mine"), delta("mine", `{"kind":"unhandled","raw":`+raw+`}`, tail),
					output(fmt.Sprintf(`{"jsonrpc":"2.0","method":"provider/raw","params":{"threadId":"mine","raw":`+raw+`}}`, tail)),
				},
			} {
				Expect(all(records...)).NotTo(ContainSubstring("4719"), "%s, after %d bytes", name, cut)
			}
		}
	})

	It("leaves out the start of a secret that ends a command's output", func() {
		Expect(all(start(1, "mine"), delta("mine", `{"kind":"item.close","aggregatedOutput":%q}`, "seen "+secret[:9]))).To(ContainSubstring(`"seen "`))
	})

	It("keeps the end of a long stderr", func() {
		Expect(all(stream.Record{Kind: stream.KindStderr, Data: []byte(secret[3:] + strings.Repeat(".", maxStderr) + "end")})).
			To(And(HaveLen(maxStderr), HaveSuffix("end")))
	})
})
