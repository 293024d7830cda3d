package assembler_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/assembler"
	"bobbin.dev/bobbin/assembler/event"
)

type list = []string

const (
	a, b, anon = "id:'a'", "id:'b'", "channel:'c'"

	started     = "turn/started t1"
	ended       = "turn/completed t1 {status:completed}"
	toolStarted = "item/started t1 {type:toolCall,id:i1,tool:f,status:pending}"
	toolDone    = "item/completed t1 {type:toolCall,id:i1,tool:f,status:completed}"
	textStarted = "item/started t1 {type:agentMessage,id:i1,text:}"
	looked      = "presentation:{label:{pending:p,completed:c},icon:{glyph:g}}"
)

// fold runs deltas twice, the second time with a restart after each, and
// returns the events, with a line for each that the grammar dropped.
func fold(deltas ...string) []string {
	GinkgoHelper()
	var results [2][]string
	for restarts := range results {
		var dropped []string
		s := newSession(assembler.Config{SeparateText: true, DropRefused: func(rule string, _ event.Event) {
			dropped = append(dropped, "dropped "+rule)
		}})
		for _, d := range deltas {
			s.fold(d)
			if restarts == 1 {
				s.restart()
			}
		}
		results[restarts] = append(s.shown(), dropped...)
	}
	Expect(results[1]).To(Equal(results[0]), "restarts changed the events")
	return results[0]
}

var _ = DescribeTable("Turn rules", func(deltas, want list) { Expect(fold(deltas...)).To(Equal(want)) },
	Entry("A6 a named turn resolves without starting", list{"turn.diff diff:'d',turn:'k'"}, list{"turn/diff/updated t1 {diff:d}"}),
	Entry("A6 deltas that need a turn are dropped",
		list{"turn.diff diff:''", "turn.mainRun state:'idle'", "input.provider text:'x'", "context.cleared",
			"usage total:" + tokens + ",last:" + tokens, open(a, tool), say(a, "x")}, list{}),
	Entry("A6 A35 some deltas attach to the last turn",
		list{turnOpen, turnEnd, "context.cleared", "context.compacted", open(a, tool) + ",attach:'currentOrLast'", open(b, tool)},
		list{started, ended, "thread/context/cleared t1", "thread/compacted t1", toolStarted}),
	Entry("A7 the fallback is recorded", list{say("id:'a',parentRef:'p'", "x") + "," + fallback},
		list{"provider/unhandled - {providerId:p,rawType:r,rawEvent:{jsonrpc:2.0,method:m},parent:i1}"}),
	Entry("A9 A10 input waits for the turn, and steers at once",
		list{"input.accepted clientRequestId:'1'", "input.accepted clientRequestId:'1'", turnOpen + " parentRef:'p'", turnOpen,
			"input.accepted clientRequestId:'2'"},
		list{started, "turn/input/accepted t1 {clientRequestId:1}", "turn/input/accepted t1 {clientRequestId:1}",
			"turn/input/accepted t1 {clientRequestId:2}"}),
	Entry("A11 a boundary claims only when asked and input waits",
		list{turnEnd + ",claimIfIdle:true", "input.accepted clientRequestId:'1'", turnEnd,
			"turn.boundary status:'failed',claimIfIdle:true,error:{message:'m'},providerCheckpointId:'c'"},
		list{started, "turn/input/accepted t1 {clientRequestId:1}", "turn/completed t1 {status:failed,error:{message:m},providerCheckpointId:c}"}),
	Entry("A12 a boundary forgets items and their text", list{turnOpen, say(anon, "x"), turnEnd, turnOpen, endText(anon)},
		list{started, textStarted, "item/agentMessage/delta t1 i1 <x>", ended, "turn/started t2"}),
	Entry("A13 named turns are a separate space",
		list{"turn.open turn:'k',parentRef:'p'", say(anon, "x"), "session.ended", say(b, "y") + ",turn:'k'", turnEnd + ",turn:'k'", endText(b) + ",turn:'k'"},
		list{"turn/started t1 {parent:i1}", "item/started t1 {type:agentMessage,id:i2,text:}", "item/agentMessage/delta t1 i2 <y>", ended,
			"item/completed t1 {type:agentMessage,id:i2,text:y}"}),
	Entry("A14 an error claims a turn, and may settle it",
		list{"input.accepted clientRequestId:'1'", "provider.error message:'a',threadScoped:true,settlesTurn:true",
			"provider.error message:'b',willRetry:false,category:'billing'", "provider.error message:'c',settlesTurn:true"},
		list{"provider/error - {message:a}", started, "turn/input/accepted t1 {clientRequestId:1}", "provider/error t1 {message:b,willRetry:false}",
			"provider/error t1 {message:c}", "turn/completed t1 {status:failed}"}),
	Entry("A14 settling a named turn silently ends the current one",
		list{turnOpen, "turn.open turn:'k'", "provider.error message:'m',settlesTurn:true,turn:'k'", turnEnd},
		list{started, "turn/started t2", "provider/error t2 {message:m}", "turn/completed t2 {status:failed}"}),
	Entry("A15 small deltas, which cannot name a turn", list{turnOpen, "input.provider text:'x',turn:'k'", "turn.mainRun state:'idle',turn:'k'"},
		list{started, "item/completed t1 {type:userMessage,id:i1,content:[{type:text,text:x}]}", "turn/mainRun/updated t1 {state:idle}"}),
	Entry("A33 usage", list{turnOpen, turnEnd, "usage total:" + tokens + ",last:" + tokens + ",modelContextWindow:null,promptCacheTtlMs:5"},
		list{started, ended, "thread/tokenUsage/updated t1 {tokenUsage:{total:" + tokens + ",last:" + tokens + ",modelContextWindow:null,promptCacheTtlMs:5}}"}),
	Entry("A34 context window",
		list{turnOpen, turnEnd, "contextWindow used:1,estimated:true,attach:'open',cost:{amount:0.5,currency:'USD'}",
			"contextWindow snapshot:{usedTokens:7,contextWindowTokens:9},used:null,estimated:true,attach:'currentOrLast'"},
		list{started, ended,
			"thread/contextWindowUsage/updated - {contextWindowUsage:{usedTokens:1,modelContextWindow:null,estimated:true,cost:{amount:0.5,currency:USD}}}",
			"thread/contextWindowUsage/updated t1 {contextWindowUsage:{usedTokens:7,modelContextWindow:9,estimated:false,snapshot:{capturedAt:," +
				"providerSessionId:,providerTurnId:null,model:,usedTokens:7,contextWindowTokens:9,autoCompactAtTokens:null,estimated:false,categories:[]}}}"}),
	Entry("A36 diagnostics",
		list{turnOpen, "provider.warning summary:'s'", "provider.warning vouchedTurn:true,category:'config'",
			"unhandled raw:{jsonrpc:'2.0',method:'m'},rawType:'r',vouchedTurn:true,onlyIfNoTurn:true",
			"provider.modelFallback originalModel:'a',fallbackModel:'b',reason:'refusal',message:''"},
		list{started, "provider/warning - {category:general,summary:s}", "provider/warning t1 {category:config}",
			"provider/modelFallback t1 {originalModel:a,fallbackModel:b,reason:refusal,message:}"}),
	Entry("A37 metadata",
		list{turnOpen, "thread.started", "thread.identity providerThreadId:'p'", "thread.name name:'n'", "extension.state extensionKind:'a/b',payload:null"},
		list{started, "thread/started -", "thread/identity -", "thread/name/updated - {threadName:n}", "thread/extensionState/updated - {kind:a/b,payload:null}"}),
	Entry("A21 A38 session.ended interrupts the turn's items in order",
		list{"session.ended", turnOpen, open(a, "{type:'tool',tool:'f',server:'s',args:{x:1}}"), say(anon, " "), "session.ended"},
		list{started, "item/started t1 {type:toolCall,id:i1,tool:f,server:s,arguments:{x:1},status:pending}",
			"item/started t1 {type:agentMessage,id:i2,text:}", "item/agentMessage/delta t1 i2 < >",
			"item/completed t1 {type:toolCall,id:i1,tool:f,arguments:{x:1},status:interrupted}",
			"item/completed t1 {type:agentMessage,id:i2,text: }", "turn/completed t1 {status:interrupted}"}),
	Entry("A3 A39 a reset forgets all but the counters",
		list{turnOpen, open(a, tool), "session.reset", "input.accepted clientRequestId:'1'", "session.reset", turnOpen, done(a, tool)},
		list{started, toolStarted, "turn/started t2", "item/completed t2 {type:toolCall,id:i2,tool:f,status:completed}"}),
	Entry("G2 G3 G4 a turn starts and settles once",
		list{"turn.open turn:'k'", "turn.open turn:'k'", turnEnd + ",turn:'k'", turnEnd + ",turn:'k'", "turn.open turn:'k'", turnEnd + ",turn:'other'"},
		list{started, ended, "dropped turn/starts-once", "dropped turn/settles-once", "dropped turn/starts-once", "dropped turn/known"}),
)

var _ = DescribeTable("Item rules",
	func(deltas, want list) { Expect(fold(append(list{turnOpen}, deltas...)...)[1:]).To(Equal(want)) },
	Entry("A4 A22 G5 keys match whole, ids by name", list{done(a, tool), done(a, tool), done(a+","+anon, tool)},
		list{toolDone, "dropped item/settles-once"}),
	Entry("A5 a parent that opens later has the id it was given", list{done("id:'b',parentRef:'a'", "{type:'compaction'}"), open(a, "{type:'compaction'}")},
		list{"item/completed t1 {type:contextCompaction,id:i1,parent:i2}", "item/started t1 {type:contextCompaction,id:i2}"}),
	Entry("A16 A22 an open lifts the settled mark", list{open(a, tool), open(a, tool), done(a, tool), open(a, tool), done(a, tool)},
		list{toolStarted, toolStarted, toolDone, toolStarted, toolDone}),
	Entry("A17 an open releases anonymous messages, unless it is a compaction",
		list{say(anon, "1"), open(a, "{type:'compaction'}"), say(anon, "2"), open(b, "{type:'plan',text:''}"), say(anon, "3"), endText(anon)},
		list{textStarted, "item/agentMessage/delta t1 i1 <1>", "item/started t1 {type:contextCompaction,id:i2}", "item/agentMessage/delta t1 i1 <2>",
			"item/started t1 {type:plan,id:i3,text:}", "item/started t1 {type:agentMessage,id:i4,text:}", "item/agentMessage/delta t1 i4 <3>",
			"item/completed t1 {type:agentMessage,id:i4,text:3}"}),
	Entry("A18 a close takes nothing from the stream", list{say(a, "x"), done(a, "{type:'agentMessage',text:''}")},
		list{textStarted, "item/agentMessage/delta t1 i1 <x>", "item/completed t1 {type:agentMessage,id:i1,text:}"}),
	Entry("A19 terminal fields", list{
		done(anon, "{type:'command',command:'c',cwd:'',exitCode:1,aggregatedOutput:'o'}") + ",exitCode:0,aggregatedOutput:'',approvalStatus:'denied'",
		done(anon, "{type:'tool',tool:'f',args:[1],result:null}") + ",resultText:'r'",
		done(anon, "{type:'tool',tool:'f',result:0}") + ",resultText:'r'",
		"item.close key:{},status:'failed',resultText:' e',item:{type:'fileChange',changes:[]}",
		`item.close key:{},status:'failed',resultText:' \ufeff',item:{type:'fileChange',changes:[]}`,
		done(anon, "{type:'webSearch',queries:['q']}") + ",resultText:'r'",
		done(anon, "{type:'webFetch',url:'u',pattern:null}"),
	}, list{
		"item/completed t1 {type:commandExecution,id:i1,command:c,cwd:,approvalStatus:denied,aggregatedOutput:,exitCode:0,status:completed}",
		"item/completed t1 {type:toolCall,id:i2,tool:f,result:r,status:completed}",
		"item/completed t1 {type:toolCall,id:i3,tool:f,result:0,status:completed}",
		"item/completed t1 {type:fileChange,id:i4,changes:[],approvalStatus:null,error: e,status:failed}",
		"item/completed t1 {type:fileChange,id:i5,changes:[],approvalStatus:null,status:failed}",
		"item/completed t1 {type:webSearch,id:i6,queries:[q],resultText:r}",
		"item/completed t1 {type:webFetch,id:i7,url:u,prompt:null,pattern:null,resultText:null}",
	}),
	Entry("A20 G7 a dual settle keeps the terminal shape", list{open(a, tool), done(a, "{type:'fileRead',path:'p'}")},
		list{toolStarted, "item/completed t1 {type:fileRead,id:i1,path:p,status:completed}"}),
	Entry("A23 a completion keeps the open's presentation", list{open(a, "{type:'imageView',path:'p'}") + "," + look, done(a, "{type:'imageView',path:'p'}")},
		list{"item/started t1 {type:imageView,id:i1,path:p," + looked + "}", "item/completed t1 {type:imageView,id:i1,path:p," + looked + "}"}),
	Entry("A19 A25 A31 background work outlives its turn",
		list{open(a, delegate), turnEnd, "item.progress key:{id:'a'},flush:true,snapshot:" + strings.Replace(delegate, "'s'", "'p'", 1),
			done(a, "{type:'delegation',childRef:'c',label:'l',background:true}"), done(b, task)},
		list{"item/started t1 {type:delegation,id:i1,childRef:c,label:l,background:true,summary:s,status:pending}", ended,
			"item/delegation/progress - {type:delegation,id:i1,childRef:c,label:l,background:true,summary:p,status:pending}",
			"item/delegation/completed - {type:delegation,id:i1,childRef:c,label:l,background:true,summary:s,status:completed}",
			"item/backgroundTask/completed - {type:backgroundTask,id:i2,familyId:f,taskType:t,description:d,taskStatus:running," +
				"skipTranscript:false,foreground:false,status:pending}"}),
	Entry("A26 A27 reasoning has two accumulators",
		list{"item.textDelta key:{id:'a'},channel:'reasoningSummary',text:'s'", "item.textDelta key:{id:'a'},channel:'reasoningText',text:''",
			"item.textClose key:{id:'a'},channel:'reasoningText',text:'t'"},
		list{"item/started t1 {type:reasoning,id:i1,summary:[],content:[]}", "item/reasoning/summaryTextDelta t1 i1 <s>",
			"item/reasoning/textDelta t1 i1 <>", "item/completed t1 {type:reasoning,id:i1,summary:[s],content:[t]}"}),
	Entry("A26 text under another key of the same name is not accumulated", list{say(a, "1"), say(a+","+anon, "2"), say(a, "3"), endText(a), say(a, "4")},
		list{textStarted, "item/agentMessage/delta t1 i1 <1>", "item/agentMessage/delta t1 i1 <2>", "item/agentMessage/delta t1 i1 <3>",
			"item/completed t1 {type:agentMessage,id:i1,text:13}", "dropped item/opens-before-delta"}),
	Entry("A27 blank and discarded streams do not complete",
		list{say(anon, " "), endText(anon), say(a, "x"), endText(a) + ",text:''", endText(a) + ",text:' '"},
		list{textStarted, "item/agentMessage/delta t1 i1 < >", "item/started t1 {type:agentMessage,id:i2,text:}",
			"item/agentMessage/delta t1 i2 <x>", "item/completed t1 {type:agentMessage,id:i2,text: }"}),
	Entry("A28 G6 output opens nothing",
		list{"item.outputDelta key:{id:'a'},channel:'command',text:'1'", open(a, tool), "item.outputDelta key:{id:'a'},channel:'fileChange',text:'2'"},
		list{toolStarted, "item/fileChange/outputDelta t1 i1 <2>", "dropped item/opens-before-delta"}),
	Entry("A29 snapshots become suffixes or resets",
		list{snap("early"), open(a, tool), snap("ab"), snap("ab"), snap(""), snap("abc"), snap("xbcd"), snap("x")},
		list{toolStarted, "item/commandExecution/outputDelta t1 i1 <ab>", "item/commandExecution/outputDelta t1 i1 <c>",
			"item/commandExecution/outputDelta t1 i1 <xbcd> reset", "item/commandExecution/outputDelta t1 i1 <x> reset"}),
	Entry("A31 G6 progress on an unknown item", list{progress("1")}, list{"dropped item/opens-before-delta"}),
	Entry("A8 A32 progress is throttled",
		list{open(a, tool), progress("1"), "+499", progress("2"), "+1", "thread.started", progress("3"), "+500", progress("4"),
			progress("5") + ",flush:true", progress("6"), done(a, tool), "+500", "thread.started"},
		list{toolStarted, "item/toolCall/progress t1 {itemId:i1,message:2}", "thread/started -", "item/toolCall/progress t1 {itemId:i1,message:4}",
			"item/toolCall/progress t1 {itemId:i1,message:5}", toolDone, "thread/started -"}),
)

func snap(text string) string { return "command.outputSnapshot key:{id:'a'},text:'" + text + "'" }

func progress(message string) string { return "item.progress key:{id:'a'},message:'" + message + "'" }

func change(fields string) string {
	return done(anon, "{type:'fileChange',changes:[{kind:'update',"+fields+"}]}")
}

var _ = DescribeTable("A24 file diffs",
	func(fields, want string) {
		item, err := event.Decode[event.Item](newSession(assembler.Config{}).fold(turnOpen, change(fields)).events[1])
		Expect(err).NotTo(HaveOccurred())
		Expect(item.Changes[0].Diff).To(Equal(want))
	},
	Entry("supplied", "path:'f',diff:'d',newText:'x'", "d"),
	Entry("old text alone", "path:'f',oldText:'x'", ""),
	Entry("new file", `path:'\\d\\f',newText:'a\r\nb\r'`, "--- /dev/null\n+++ b/d/f\n+a\n+b\n"),
	Entry("only line ends differ", `path:'f',oldText:'a\r\n',newText:'a'`, ""),
	Entry("common lines are skipped", `path:'/f',oldText:'h\na\nb\nc\nt',newText:'h\nx\nb\ny\nt'`, "--- a/f\n+++ b/f\n-a\n+x\n-c\n+y\n"),
	Entry("too large to align", "path:'f',oldText:'a"+strings.Repeat(`\nm`, 999)+"',newText:'"+strings.Repeat(`m\n`, 999)+"b'",
		"--- a/f\n+++ b/f\n-a\n"+strings.Repeat("-m\n", 999)+strings.Repeat("+m\n", 999)+"+b\n"),
)

var _ = Describe("A30 joining text", func() {
	It("joins each stream, and never across another event or a reset", func() {
		s := newSession(assembler.Config{}).fold(turnOpen, say(a, "1"), say(b, "2"), say(a, "3"), say(b, "4"), say(a, "5"),
			snap("x"), snap("xy"), snap("z"), say(a, "6"))
		Expect(s.shown()[2:]).To(Equal(list{
			"item/agentMessage/delta t1 i1 <1>", "item/started t1 {type:agentMessage,id:i2,text:}",
			"item/agentMessage/delta t1 i2 <24>", "item/agentMessage/delta t1 i1 <35>", "item/commandExecution/outputDelta t1 i1 <xy>",
			"item/commandExecution/outputDelta t1 i1 <z> reset", "item/agentMessage/delta t1 i1 <6>",
		}))
	})
})

var _ = Describe("An Assembler", func() {
	It("A1 A3 shares counters between threads and answers look-ups", func() {
		asm := assembler.New(assembler.Config{})
		first := asm.Fold(nil, "one", decode(turnOpen), time.Time{})
		second := asm.Fold(nil, "two", decode("turn.open turn:'k'", open(a, tool)+",turn:'k'"), time.Time{})
		Expect(first[0].TurnID).To(MatchRegexp(`^da[0-9a-f]{8}-t1$`))
		Expect(second[0]).To(And(HaveField("TurnID", HaveSuffix("-t2")), HaveField("ThreadID", "two")))
		Expect(asm.Thread("one").CurrentTurn()).To(Equal(first[0].TurnID))
		two := asm.Thread("two")
		Expect(found(two.TurnID("k"))).To(Equal(second[0].TurnID))
		Expect(found(two.ProviderTurnID(second[0].TurnID))).To(Equal("k"))
		Expect(found(two.ItemID("a"))).To(Equal(second[1].ItemID))
		Expect(found(two.ProviderItemID(second[1].ItemID))).To(Equal("a"))
		Expect(found(two.OpenItem("a")).Tool).To(Equal("f"))
	})

	It("A40 forgets only idle threads, the least recently used first", func() {
		asm := assembler.New(assembler.Config{})
		asm.Fold(nil, "busy", decode(turnOpen), time.Time{})
		for i := range 256 {
			asm.Fold(nil, fmt.Sprint(i), decode(turnOpen, turnEnd), time.Time{})
		}
		Expect(asm.Fold(nil, "1", decode("context.cleared"), time.Time{})).To(HaveLen(1))
		Expect(asm.Fold(nil, "0", decode("context.cleared"), time.Time{})).To(BeEmpty())
		Expect(asm.Fold(nil, "busy", decode(turnEnd), time.Time{})).To(HaveLen(1))
	})

	It("A40 keeps 1024 ids and 512 settled keys", func() {
		s := newSession(assembler.Config{}).fold(turnOpen)
		for i := range 1025 {
			s.fold(done(fmt.Sprintf("id:'%d'", i), tool))
		}
		s.events = nil
		Expect(s.fold(done("id:'513'", tool), done("id:'1'", tool), done("id:'0'", tool)).events).To(
			HaveExactElements(HaveField("ItemID", "x-i2"), HaveField("ItemID", "x-i1026")))
	})
})

func found[T any](value T, ok bool) T {
	GinkgoHelper()
	Expect(ok).To(BeTrue())
	return value
}
