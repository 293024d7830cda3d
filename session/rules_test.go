package session_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/session"
)

var _ = Describe("The session machine", func() {
	var w *world
	BeforeEach(func() {
		w = newWorld(2, "a", "b")
		w.add("a", conversation.Prompt)
	})
	outcome := func() conversation.Outcome { return w.report("a").Turns[0].Outcome }
	reject := func(kind string) {
		w.print(protocol.EncodeError(w.take(0).ID, protocol.Errorf(protocol.CodeBridgeError, "no").WithHint(kind, true)))
	}
	const boundary = `{"kind":"turn.boundary","status":"completed"}`

	It("asks again after 2 s and 8 s when rate limited, and then fails", func() {
		for _, wait := range []time.Duration{2 * time.Second, 8 * time.Second} {
			w.runBut(protocol.MethodTurnStart)
			reject(protocol.HintRateLimited)
			w.cycle()
			w.pass(wait - time.Millisecond)
			w.cycle()
			Expect(w.inbox).To(BeEmpty())
			Expect(w.report("a").Wait.Reason).To(Equal("RateLimited"))
			w.pass(time.Millisecond)
		}
		w.runBut(protocol.MethodTurnStart)
		reject(protocol.HintRateLimited)
		w.runBut("")
		Expect(outcome()).To(And(HaveField("State", conversation.Failed), HaveField("Reason", "RateLimited")))
	})

	It("never retries thread/start", func() {
		w.runBut(protocol.MethodThreadStart)
		reject(protocol.HintRateLimited)
		w.pass(time.Minute)
		w.runBut("")
		Expect(w.methods()).To(Equal([]string{"thread/start"}))
		Expect(outcome().Reason).To(Equal("RateLimited"))
	})

	DescribeTable("times a request out, and does not repeat it", func(method string, limit time.Duration) {
		var sent []string
		w.runBut(method)
		w.pass(limit - time.Second)
		w.runBut(method)
		Expect(outcome().State.Ended()).To(BeFalse())
		w.pass(time.Second)
		w.runBut(method)
		Expect(outcome().Reason).To(Equal("RequestTimeout"))
		Expect(w.methods()).To(ContainElement(method, &sent))
		Expect(sent).To(HaveLen(1))
	},
		Entry(nil, protocol.MethodThreadStart, 2*time.Minute),
		Entry(nil, protocol.MethodTurnStart, 30*time.Second),
	)

	It("counts neither an outage nor a slowed bridge as silence", func() {
		w.runBut("")
		w.now = w.now.Add(5 * time.Hour)
		w.pass(time.Second)
		for i := range 1000 {
			w.pass(time.Second)
			w.journal[len(w.journal)-1].Paused = time.Duration(i) * time.Second
		}
		w.runBut("")
		Expect(outcome().State).To(Equal(conversation.Running))
	})

	It("sends a turn again only if the journal proves that it never reached the bridge", func() {
		for _, recovered := range []bool{false, true} {
			w = newWorld(1, "a")
			w.add("a", conversation.Prompt)
			w.runBut(protocol.MethodThreadStart)
			w.oblige(w.take(0))
			w.fold()
			w.commit()
			w.endRun(stream.RunExited{Cause: "died", Recovered: recovered})
			w.runBut("")
			Expect(outcome().State).To(Equal(map[bool]conversation.TurnState{false: conversation.Running, true: conversation.Failed}[recovered]))
		}
	})

	It("puts a restart off while another thread has a turn", func() {
		w.add("b", conversation.Prompt)
		w.runBut("")
		w.print(protocol.EncodeNotification(protocol.MethodProviderRecovery,
			protocol.ProviderRecoveryParams{ThreadID: "a", Hint: protocol.Hint{Kind: protocol.HintRestartRecommended, Message: "m"}}))
		w.deltas("a", boundary)
		w.runBut("")
		Expect(w.run).To(Equal("run1"))
		w.deltas("b", boundary)
		w.runBut("")
		Expect(w.run).To(Equal("run2"))
	})

	It("ends the turn and restarts the bridge when a stop gets no answer", func() {
		w.runBut("")
		w.add("a", conversation.Interrupt)
		w.runBut(protocol.MethodThreadStop)
		w.pass(31 * time.Second)
		w.runBut(protocol.MethodThreadStop)
		Expect(outcome().State).To(Equal(conversation.Interrupted))
		Expect(w.run).To(Equal("run2"))
	})

	It("steers the next prompt into a turn that is only held open for background work", func() {
		w.runBut("")
		w.add("a", conversation.Prompt)
		w.runBut("")
		Expect(w.methods()).NotTo(ContainElement("turn/steer"))
		w.deltas("a", `{"kind":"turn.mainRun","state":"idle"}`)
		w.runBut("")
		w.deltas("a", boundary)
		w.runBut("")
		Expect(w.methods()).To(Equal([]string{"thread/start", "turn/start", "turn/steer"}))
		Expect(w.report("a").Turns).To(HaveEach(HaveField("State", conversation.Completed)))
	})

	It("names the bridge's own turn id when it interrupts", func() {
		w.runBut(protocol.MethodTurnStart)
		w.deltas("a", `{"kind":"turn.open","providerTurnId":"theirs"}`)
		w.cycle()
		w.add("a", conversation.Interrupt)
		w.cycle()
		Expect(string(w.inbox[1].Params)).To(ContainSubstring(`"activeTurnId":"theirs"`))
	})

	It("refuses requests about a session that the process does not host", func() {
		w.runBut("")
		w.print([]byte(`{"jsonrpc":"2.0","id":"x","method":"item/tool/call","params":{"threadId":"a","providerThreadId":"of-b","turnId":null,"callId":"c","tool":"t","arguments":{}}}`+"\n"), nil)
		w.deltas("b", `{"kind":"turn.open"}`)
		w.cycle()
		Expect(w.seen[len(w.seen)-1].Message).To(And(HaveField("Error.Code", protocol.CodeBridgeError), HaveField("ID", BeEquivalentTo(`"x"`))))
		Expect(w.saved["b"].events).To(BeEmpty())
	})

	It("counts cached tokens as input whether or not the agent does", func() {
		w.runBut("")
		const tokens = `{"totalTokens":130,"inputTokens":10,"cachedInputTokens":100,"outputTokens":20,"reasoningOutputTokens":5}`
		usage := `{"kind":"usage","modelContextWindow":null,"total":` + tokens + `,"last":` + tokens + `}`
		w.deltas("a", usage, usage, boundary)
		w.deltas("a", `{"kind":"session.reset"}`, `{"kind":"turn.open"}`, usage)
		w.cycle()
		Expect(w.report("a").Usage).To(Equal(conversation.Usage{InputTokens: 220, CachedInputTokens: 200, OutputTokens: 40}))
	})

	It("takes nothing off the cost for a negative report, and counts nothing twice after it", func() {
		w.runBut("")
		for _, report := range []struct{ amount, total float64 }{{2, 2}, {-5, 2}, {3, 3}} {
			w.deltas("a", fmt.Sprintf(`{"kind":"contextWindow","used":1,"estimated":false,"attach":"open","cost":{"amount":%v,"currency":"USD"}}`, report.amount))
			w.cycle()
			Expect(w.report("a").Usage.Cost).To(Equal(report.total))
		}
	})
})

var _ = It("lists the models again every ten minutes", func() {
	w := newWorld(1, "a")
	lists := func() (count int) {
		w.runBut("")
		for _, got := range w.seen {
			if got.Method == protocol.MethodModelList {
				count++
			}
		}
		return count
	}
	Expect(lists()).To(Equal(1))
	w.pass(9 * time.Minute)
	Expect(lists()).To(Equal(1))
	w.pass(time.Minute)
	Expect(lists()).To(Equal(2))
})

var _ = DescribeTable("The time at which an allowance resets", func(reported string, want time.Time) {
	w := newWorld(1, "a")
	w.claim.Configure(session.Config{Slots: 1, Usage: true})
	w.runBut(protocol.MethodProviderUsage)
	windows := []protocol.UsageWindow{{Label: "week", ResetsAt: protocol.NullString(reported)}}
	w.print(protocol.EncodeResult(w.take(0).ID, protocol.UsageResult{Usage: &protocol.AccountUsage{Status: "ok", Windows: windows}}))
	w.cycle()
	Expect(w.claim.Load().Bridge.Usage.Windows).To(ConsistOf(HaveField("ResetsAt", BeTemporally("==", want))))
},
	Entry("is kept", "2030-01-02T03:00:00+01:00", time.Date(2030, 1, 2, 2, 0, 0, 0, time.UTC)),
	Entry("can be saved whatever its zone", "2030-01-02T03:00:00+24:00", time.Date(2030, 1, 1, 3, 0, 0, 0, time.UTC)),
	Entry("is left out if status could not show it", "9999-12-31T23:59:59-08:00", time.Time{}),
	Entry("is left out if it is in another form", "tomorrow", time.Time{}),
)

var _ = It("takes nothing more from a pod that was replaced (F3)", func() {
	w := newWorld(1, "a")
	w.add("a", conversation.Prompt)
	w.runBut("")
	w.claim.Lose("pod1", "its node died")
	w.commit()
	Expect(w.report("a").Turns[0].Outcome).To(And(HaveField("Reason", "OutcomeUnknown"), HaveField("Message", "its node died")))
	_, admitted := w.claim.Connect(session.Identity{UID: "pod1"}, stream.Hello{})
	Expect(admitted).To(BeFalse())
})
