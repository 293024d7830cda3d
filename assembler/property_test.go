package assembler_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"bobbin.dev/bobbin/assembler"
	"bobbin.dev/bobbin/assembler/event"
)

var anyDelta = rapid.Custom(func(t *rapid.T) string {
	pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "") }
	key := pick(a, a, anon, anon, b, a+","+anon, anon+",parentRef:'a'", "id:'"+secret+"'")
	text := pick("sk-li", "ve-QZ7w", "s", "k-l", "ive", "-QZ7w", " ", "", "é", secret)
	item := pick(tool, command, task, delegate, strings.Replace(delegate, "true", "false", 1), "{type:'agentMessage',text:'"+text+"'}",
		"{type:'compaction'}", "{type:'tool',tool:'f',args:{'"+secret+"':'"+text+"'}}", "{type:'reasoning',summary:[],content:[]}")
	turn := pick("", "", "", ",turn:'k'", ",turn:'l'")
	channel := pick("agentMessage", "agentMessage", "reasoningText", "reasoningSummary", "plan")
	stream := "item.textDelta key:{" + key + "},channel:'" + channel + "',text:'" + text + "'" + turn
	return pick(stream, stream, stream, say(key, text), say(key, text), turnOpen, open(key, item)+pick("", ","+look)+turn, done(key, item)+turn,
		"item.textClose key:{"+key+"},channel:'"+channel+"'"+turn, "item.outputDelta key:{"+key+"},channel:'command',text:'"+text+"'"+turn,
		snap(pick("sk", "sk-live", secret, secret+"s", "other")), progress(text), "item.progress key:{"+key+"},snapshot:"+pick(task, delegate),
		"turn.open parentRef:'a'"+turn, turnEnd+",claimIfIdle:true"+turn, "input.accepted clientRequestId:'r'"+turn, "+300",
		"provider.error message:'"+text+"',settlesTurn:true"+turn, "thread.identity providerThreadId:'p"+text+"'",
		pick("session.ended", "session.reset", "nonsense text:'"+text+"'"))
})

func encode(events []event.Event) []string {
	lines := make([]string, len(events))
	for i := range events {
		lines[i] = string(events[i].AppendJSON(nil))
	}
	return lines
}

// streamedTexts joins the pieces of each item's streams as a reader does, from its start or a reset to its end.
func streamedTexts(events []event.Event) map[string]string {
	texts := map[string]string{}
	ends := map[string]int{}
	for _, e := range events {
		if e.Reset || strings.HasSuffix(string(e.Type), "/completed") {
			ends[e.ItemID]++
		}
		texts[fmt.Sprint(e.Type, e.ItemID, "#", ends[e.ItemID])] += e.Delta
	}
	return texts
}

var _ = Describe("Any stream of deltas", func() {
	streams := rapid.SliceOfN(anyDelta, 40, 120)

	It("gives the same events wherever restarts cut it, and shows no secret", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			g := NewWithT(t)
			steady := masked().fold(turnOpen)
			restarted := masked().fold(turnOpen)
			for _, d := range streams.Draw(t, "deltas") {
				steady.fold(d)
				restarted.fold(d)
				if cut := rapid.IntRange(0, 3).Draw(t, "cut"); cut > 0 {
					steady.commit()
					g.Expect(bytes.Contains(restarted.commit(), []byte(secret))).To(BeFalse())
					if cut == 1 {
						restarted.restart()
					}
				}
			}
			events := steady.Settle(steady.events, "failed", secret)
			g.Expect(streamedTexts(events)).NotTo(ContainElement(ContainSubstring(secret)))
			want := encode(events)
			g.Expect(encode(restarted.Settle(restarted.events, "failed", secret))).To(Equal(want))
			g.Expect(strings.Join(want, "\n")).NotTo(ContainSubstring(secret))
		})
	})

	It("gives the same text joined or not, settles every turn, and survives encoding", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			g := NewWithT(t)
			deltas := streams.Draw(t, "deltas")
			var texts [2]map[string]string
			for i := range texts {
				s := newSession(assembler.Config{SeparateText: i == 0}).fold(turnOpen).fold(deltas...)
				texts[i] = map[string]string{}
				openTurns := map[string]bool{}
				for _, e := range s.Settle(s.events, "failed", "") {
					texts[i][fmt.Sprint(e.Type, e.ItemID)] += e.Delta
					if e.Type == event.TypeTurnStarted || e.Type == event.TypeTurnCompleted {
						g.Expect(openTurns[e.TurnID]).To(Equal(e.Type == event.TypeTurnCompleted))
						openTurns[e.TurnID] = e.Type == event.TypeTurnStarted
					}
					var back event.Event
					g.Expect(back.UnmarshalJSON(e.AppendJSON(nil))).To(Succeed())
					g.Expect(back).To(Equal(e))
				}
				g.Expect(openTurns).NotTo(ContainElement(true))
				g.Expect(s.HasOpenWork()).To(BeFalse())
			}
			g.Expect(texts[1]).To(Equal(texts[0]))
		})
	})
})

func FuzzFold(f *testing.F) {
	for seed := range 20 {
		var deltas []string
		for _, d := range rapid.SliceOfN(anyDelta, 3, 8).Example(seed) {
			deltas = append(deltas, strings.Replace(d, "+300", turnOpen, 1))
		}
		f.Add(line(deltas...))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, deltas, ok := new(assembler.Decoder).Decode(data)
		if !ok {
			return
		}
		s := masked().fold(turnOpen)
		for range 2 {
			s.events = s.Fold(s.events, deltas, s.now)
			s.restart()
		}
		for _, encoded := range encode(s.Settle(s.events, "failed", "")) {
			if !jsontext.Value(encoded).IsValid() || strings.Contains(encoded, secret) || strings.Contains(encoded, "\n") {
				t.Fatalf("bad event: %s", encoded)
			}
		}
	})
}
