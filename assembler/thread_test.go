package assembler_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/assembler"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/assembler/mask"
	"bobbin.dev/bobbin/protocol"
)

const secret = "sk-live-QZ7w"

func masked() *session {
	return newSession(assembler.Config{Masker: mask.New([]string{secret + "\n", "completed", "first line\nof\na key"})})
}

func wholeText(key, text string) string { return endText(key) + ",text:'" + text + "'" }

var _ = Describe("Bad input", func() {
	It("sets an invalid delta aside and applies the rest of its batch", func() {
		s := newSession(assembler.Config{})
		s.events = s.Fold(nil, decode(turnOpen, "item.open key:{}", turnEnd), s.now)
		Expect(s.shown()).To(Equal(list{started, "provider/unhandled - {providerId:p,rawType:bobbin/invalid-delta,rawEvent:{jsonrpc:2.0," +
			"method:thread/delta,params:{deltas:[{kind:item.open,key:{}}]}},reason:item.open: item: is required}", ended}))
	})

	It("sets aside what the grammar refuses, and names the rule", func() {
		s := newSession(assembler.Config{}).fold(turnEnd+",turn:'ghost'", turnOpen)
		Expect(s.shown()).To(HaveExactElements(HaveSuffix("reason:turn/known}"), "turn/started t2"))
	})

	It("bounds a flood, and starts afresh with the next turn", func() {
		s := newSession(assembler.Config{}).fold(slices.Repeat(list{"nonsense"}, assembler.MaxNotices+1000)...)
		Expect(s.events).To(HaveLen(assembler.MaxNotices + 4))
		Expect(s.shown()[len(s.events)-1]).To(ContainSubstring("left out so far: 1000"))
		Expect(s.fold(turnOpen, "nonsense").events).To(HaveLen(assembler.MaxNotices + 6))
	})

	It("carries a value at the depth limit through masking and a restart", func() {
		deep := strings.Repeat("[", protocol.MaxJSONDepth) + "'" + secret + "'" + strings.Repeat("]", protocol.MaxJSONDepth)
		s := masked().fold(turnOpen, open(a, "{type:'extension',kind:'a/b',payload:"+deep+"}")+","+look)
		s.restart()
		Expect(s.fold("session.ended").shown()[2]).To(ContainSubstring("[[[masked]]]"))
	})
})

var _ = Describe("Limits", func() {
	It("says which item is no longer tracked", func() {
		s := newSession(assembler.Config{}).fold(turnOpen)
		for i := range assembler.MaxOpenItems + 1 {
			s.fold(open(fmt.Sprintf("id:'%d'", i), tool))
		}
		Expect(render(s.events[len(s.events)-1:])).To(ConsistOf(ContainSubstring("item i1 is no longer tracked")))
	})

	It("says which input was dropped", func() {
		s := newSession(assembler.Config{}).fold("input.accepted clientRequestId:'first'").
			fold(slices.Repeat(list{"input.accepted clientRequestId:'r'"}, assembler.MaxQueuedInputs)...)
		Expect(s.shown()).To(ConsistOf(ContainSubstring("first was dropped")))
	})

	It("fails the oldest of too many turns", func() {
		s := newSession(assembler.Config{})
		for i := range assembler.MaxOpenTurns + 1 {
			s.fold(fmt.Sprintf("turn.open turn:'%d'", i))
		}
		Expect(s.shown()[len(s.events)-1]).To(HavePrefix("turn/completed t1 {status:failed"))
	})

	It("stores all streamed text, and cuts only the completion's copy", func() {
		s := newSession(assembler.Config{}).fold(turnOpen, say(a, "start"))
		huge := decode(say(a, ""))
		huge[0].Text = strings.Repeat("x", assembler.MaxTextBytes)
		s.events = s.Fold(s.events, huge, s.now)
		s.restart()
		s.fold(endText(a))
		Expect(strings.Count(s.events[3].Delta, "x")).To(Equal(assembler.MaxTextBytes))
		Expect(render(s.events[4:])).To(HaveExactElements(ContainSubstring("only in its delta events"), HaveSuffix("text:start}")))
	})
})

var _ = Describe("Settle", func() {
	It("releases text and ends all work and all turns", func() {
		s := masked().fold(turnOpen, open("id:'d'", delegate), open(b, task), "turn.open turn:'k'", say(a, "sk-li")+",turn:'k'")
		Expect(s.HasOpenWork()).To(BeTrue())
		s.restart()
		Expect(render(s.Settle(nil, "failed", "died"))).To(HaveExactElements(
			"item/agentMessage/delta t2 i3 <sk-li>", "item/completed t2 {type:agentMessage,id:i3,text:sk-li}",
			MatchRegexp("^item/delegation/completed - .*status:interrupted"),
			MatchRegexp("^item/backgroundTask/completed - .*taskStatus:stopped.*status:interrupted"),
			"turn/completed t2 {status:failed,error:{message:died}}", "turn/completed t1 {status:failed,error:{message:died}}"))
		Expect(s.HasOpenWork()).To(BeFalse())
		Expect(s.Settle(nil, "failed", "again")).To(BeEmpty())
	})
})

var _ = Describe("Masking", func() {
	DescribeTable("hides a value that comes a byte at a time, across restarts and", func(key, between string) {
		s := masked().fold(turnOpen)
		for _, c := range "key " + secret + " sk-liv" {
			s.fold(say(key, string(c)), between).restart()
			Expect(bytes.Join(s.pieces, nil)).NotTo(ContainSubstring("sk-l"))
		}
		Expect(streamed(s.fold(turnEnd).events)).To(Equal("key sk-[masked] sk-liv"))
	},
		Entry("other events", anon, "thread.name name:'n'"),
		Entry("tool calls", a, open(b, tool)),
	)

	It("masks the rest of a value that a tool call cuts off from its start", func() {
		s := masked().fold(turnOpen, say(anon, secret[:5]), open(a, tool), say(anon, secret[5:]), turnEnd)
		Expect(streamed(s.events)).To(Equal("sk-li[masked]"))
	})

	// A first part of up to half the value is shown, since ordinary text may end so.
	DescribeTable("masks a value that two items split, at every place and across restarts", func(first, second func(text string) list) {
		for at := 1; at < len(secret); at++ {
			s := masked().fold(turnOpen).fold(first("key " + secret[:at])...)
			s.restart()
			s.fold(second(secret[at:] + "! ")...).restart()
			shown := strings.Join(s.fold(turnEnd).shown(), "\n")
			Expect(shown).To(ContainSubstring("[masked]!"), "at %d", at)
			Expect(shown).NotTo(Or(ContainSubstring("w!"), ContainSubstring(secret[:len(secret)/2+1])), "at %d", at)
		}
	},
		Entry("streamed messages", func(text string) list { return list{say(a, text), endText(a)} },
			func(text string) list { return list{say(b, text[:1]), say(b, text[1:]), endText(b)} }),
		Entry("messages that repeat their text", func(text string) list { return list{say(a, text), wholeText(a, text)} },
			func(text string) list { return list{say(b, text), wholeText(b, text)} }),
		Entry("anonymous ones", func(text string) list { return list{say(anon, text), wholeText(anon, text)} },
			func(text string) list { return list{say(anon, text), wholeText(anon, text)} }),
		Entry("whole messages, in two turns", func(text string) list { return list{wholeText(a, text), turnEnd, turnOpen} },
			func(text string) list { return list{wholeText(b, text)} }),
		Entry("messages that are both open", func(text string) list { return list{say(a, text)} },
			func(text string) list { return list{say(b, text)} }),
		Entry("commands", func(text string) list { return list{done(a, command) + ",aggregatedOutput:'" + text + "'"} },
			func(text string) list { return list{done(b, command) + ",aggregatedOutput:'" + text + "'"} }),
		Entry("a command's stream and a tool's result, with a message between",
			func(text string) list {
				return list{open(a, command), snap(text), done(a, command), wholeText(anon, "more words")}
			},
			func(text string) list { return list{done(b, tool) + ",resultText:'" + text + "'"} }),
		Entry("a message and a command's stream", func(text string) list { return list{wholeText(b, text)} },
			func(text string) list { return list{open(a, command), snap(text), done(a, command)} }),
	)

	It("masks a value that three items split", func() {
		s := masked().fold(turnOpen, wholeText(a, secret[:4]), wholeText(b, secret[4:8]), wholeText(anon, secret[8:]))
		Expect(s.shown()[1:]).To(HaveExactElements(HaveSuffix("text:sk-l}"), HaveSuffix("text:[masked]}"), HaveSuffix("text:[masked]}")))
	})

	It("leaves alone an item that does not continue the value", func() {
		s := masked().fold(turnOpen, say(a, "try sk-liv"), endText(a), say(b, "every day"), wholeText(b, "every day"))
		Expect(strings.Join(s.shown(), "")).NotTo(ContainSubstring(mask.Marker))
		Expect(streamed(s.events)).To(Equal("try sk-livevery day"))
	})

	It("masks a value across the close of another key with its item's id", func() {
		s := masked().fold(turnOpen, say(a, secret[:5]), endText(a+","+anon), say(a, secret[5:]), turnEnd)
		Expect(streamed(s.events)).To(Equal("sk-li[masked]"))
	})

	It("masks a command's output across a second open of its item", func() {
		s := masked().fold(turnOpen, open(a, command), snap(secret[:2]), open(a, command), snap(secret), done(a, command))
		Expect(streamed(s.events)).To(Equal("sk[masked]"))
	})

	It("masks a value in an item that streams on after its turn", func() {
		s := masked().fold(turnOpen, say(a, secret[:5]), turnEnd, turnOpen, say(a, secret[5:]), turnEnd)
		Expect(streamed(s.events)).To(Equal("sk-li[masked]"))
	})

	It("does not give a value away in messages of one byte each", func() {
		s := masked().fold(turnOpen)
		for _, c := range secret {
			s.fold(say(anon, string(c)), open(a, tool)).restart()
		}
		Expect(streamed(s.events)).To(MatchRegexp(`^sk-l(\[masked\])+$`))
	})

	It("masks growing snapshots", func() {
		s := masked().fold(turnOpen, open(a, command), snap("> sk-live"), snap("> "+secret+"!"), done(a, command))
		Expect(streamed(s.events)).To(Equal("> [masked]!"))
	})

	It("masks a value of several lines in a built diff", func() {
		s := masked().fold(turnOpen, change(`path:'f',oldText:'of',newText:'first line\r\nof\r\na key\r\n'`))
		Expect(s.shown()[1]).To(ContainSubstring(`\n-of\n+[masked]\n}`))
	})

	It("keeps the format's own words", func() {
		Expect(masked().fold(turnOpen, "thread.name name:'it completed'", turnEnd).shown()).To(
			Equal(list{started, "thread/name/updated - {threadName:it [masked]}", ended}))
	})

	It("applies a new value to items that are already open", func() {
		s := newSession(assembler.Config{}).fold(turnOpen, open(a, "{type:'fileRead',path:'"+secret+"'}"))
		s.commit()
		s.SetMasker(mask.New([]string{secret}))
		s.commit()
		Expect(s.pieces).To(ConsistOf(Not(ContainSubstring(secret))))
		Expect(s.fold("session.ended").shown()[2]).To(ContainSubstring("path:[masked]"))
	})

	It("saves no value that two streams spell between them", func() {
		s := masked().fold(turnOpen, open(a, task), say(a, secret[:1]), strings.Replace(say(a, secret[1:]), "agentMessage", "plan", 1))
		Expect(string(s.commit())).To(And(ContainSubstring("[masked]"), Not(ContainSubstring(secret))))
	})

	It("marks held text when a restart has lost the values", func() {
		s := masked().fold(turnOpen, say(a, "a sk-live"))
		s.cfg.Masker = nil
		s.restart()
		Expect(streamed(s.fold(turnEnd).events)).To(Equal("a [masked]"))
	})
})

var _ = Describe("Checkpoints", func() {
	It("are nil on the token path, small otherwise, and bounded in total", func() {
		s := newSession(assembler.Config{}).fold(turnOpen, say(b, "1"))
		s.commit()
		Expect(s.fold(say(b, "2")).commit()).To(BeNil())
		largest := 0
		for i := range 5000 {
			key := fmt.Sprintf("id:'%d'", i)
			if piece := s.fold(open(key, tool), done(key, tool)).commit(); len(s.pieces) > 1 {
				largest = max(largest, len(piece))
			}
		}
		Expect(largest).To(BeNumerically("<", 600))
		Expect(len(bytes.Join(s.pieces, nil))).To(BeNumerically("<", 600<<10))
	})

	It("read back only to the start of the oldest item in an open turn", func() {
		s := newSession(assembler.Config{}).fold("turn.open turn:'k'", say(b, "left open")+",turn:'k'", turnEnd+",turn:'k'",
			turnOpen, open("id:'t'", task), "thread.started")
		Expect(s.restart()).To(BeZero())
		Expect(s.fold(say(a, "x")).restart()).To(Equal(2))
	})

	DescribeTable("are refused", func(piece, want string) {
		_, err := assembler.Restore(assembler.Config{}, [][]byte{[]byte(piece)}, slices.Values([]event.Event{}))
		Expect(err).To(MatchError(ContainSubstring(want)))
	},
		Entry("from a newer build", `{"version":2,"head":1}`, "format 2"),
		Entry("when damaged", `{"vers`, "reading an assembler checkpoint"),
		Entry("without the first piece", `{"version":1}`, "first piece"),
		Entry("without their events", `{"version":1,"full":true,"tables":{"open":{"rows":[{"n":1,"v":{"id":"i","body":{}}}]}}}`, "open items [i]"),
	)
})
