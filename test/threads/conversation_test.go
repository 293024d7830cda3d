package threads

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/test/harness"
)

var _ = Describe("A conversation", func() {
	It("makes a stale steer the next turn", func() {
		ns.Provider("puppet", "")
		gate, open := harness.Gate()
		ns.Thread("job", "puppet", "", "working\n"+gate, "queued")
		midTurn("job")
		ns.FollowUp("job", v1alpha1.Turn{Name: "late", Action: v1alpha1.ActionSteer, Prompt: "too late"})
		Eventually(ns.Methods).WithArguments("job").Should(ContainElement("turn/steer"))
		open()
		ns.Ready("job")
		Expect(harness.Messages(ns.Timeline("job"))).To(ConsistOf("working", "too late", "queued"))
	})

	It("interrupts once, however often the entry is seen, and then resumes", func() {
		ns.Provider("puppet", "")
		ns.Thread("job", "puppet", "", "working\nhang")
		midTurn("job")
		ns.FollowUp("job", v1alpha1.Turn{Name: "stop", Action: v1alpha1.ActionInterrupt})
		Expect(harness.Turns(ns.Ready("job"))).To(Equal([]string{"t1 Interrupted Interrupted", "stop Completed"}))
		ns.FollowUp("job", v1alpha1.Turn{Name: "next", Prompt: "sleep 200\ndone"})
		Expect(ns.Ready("job").LastMessage).To(Equal("done"))
		Expect(ns.Received("job")[2].Fields().Intent).To(Equal(protocol.IntentInterrupt))
	})

	It("suspends, renames, archives, unarchives, compacts and clears the goal", func() {
		ns.Provider("puppet", "offers: {compaction: true}")
		ns.Thread("job", "puppet", "title: Flaky test", "first")
		ns.Ready("job")
		ns.Patch(&v1alpha1.Thread{}, "job", "spec: {suspend: true}")
		ns.FollowUp("job", v1alpha1.Turn{Name: "compact", Action: v1alpha1.ActionCompact})
		ns.Reason("job", "Suspended")
		ns.Patch(&v1alpha1.Thread{}, "job", "spec: {suspend: false, archived: true}")
		Eventually(ns.Methods).WithArguments("job").Should(ContainElement("thread/archive"))
		ns.FollowUp("job", v1alpha1.Turn{Name: "goal", Action: v1alpha1.ActionClearGoal})
		ns.Patch(&v1alpha1.Thread{}, "job", "spec: {archived: false}")
		ns.Ready("job")
		Expect(ns.Methods("job")).To(Equal([]string{
			"thread/start", "thread/name/set", "turn/start", "thread/stop", "thread/archive", "thread/unarchive", "thread/resume", "turn/start", "thread/goal/clear",
		}))
		Expect(protocol.IsCompact(ns.Received("job")[7].Fields().Input)).To(BeTrue())
	})

	It("sends nothing that the bridge has not declared", func() {
		ns.Provider("puppet", `env: [{name: PUPPET_CAPABILITIES, value: '{"sessionRestore":true}'}]`)
		ns.Thread("job", "puppet", "title: Flaky test", "first")
		ns.Ready("job")
		ns.Thread("copy", "puppet", "forkFrom: {threadRef: {name: job}}")
		Expect(ns.Reason("copy", "ForkFailed")).To(ContainSubstring("cannot fork"))
		ns.FollowUp("job", v1alpha1.Turn{Name: "goal", Action: v1alpha1.ActionClearGoal})
		ns.Reason("job", "NotOffered")
		ns.Patch(&v1alpha1.Thread{}, "job", "spec: {archived: true}")
		Eventually(ns.Methods).WithArguments("job").Should(Equal([]string{"thread/start", "turn/start", "thread/stop"}))
	})

	It("passes a turn's choices, and refuses others by naming those on offer", func() {
		ns.Provider("puppet", "offers: {serviceTiers: [fast], planMode: true, sessionOptions: [think]}")
		ns.Thread("job", "puppet", "turns: [{name: a, prompt: x, model: large, reasoningLevel: high, serviceTier: fast, plan: true, sessionOptions: {think: 'true'}}]")
		ns.Ready("job")
		Expect(ns.Received("job")[1].Fields().Options).To(And(HaveField("Model", "large"), HaveField("ReasoningLevel", "high"),
			HaveField("ServiceTier", "fast"), HaveField("PromptMode", "plan"), HaveField("SessionOptions", HaveKeyWithValue("think", true))))
		for offered, entry := range map[string]v1alpha1.Turn{
			"small, large": {Choices: v1alpha1.Choices{Model: "huge"}}, "low, high": {Choices: v1alpha1.Choices{ReasoningLevel: "max"}},
			"fast": {Choices: v1alpha1.Choices{ServiceTier: "gold"}}, "think": {SessionOptions: map[string]v1alpha1.OptionValue{"mode": "yolo"}},
		} {
			entry.Name = offered[:3]
			entry.Prompt = "x"
			ns.FollowUp("job", entry)
			ns.Settled("job")
			Expect(ns.Reason("job", "NotOffered")).To(HaveSuffix("it offers " + offered))
		}
		Expect(ns.Prompts("job")).To(HaveLen(1))
	})

	It("takes text, files and images by reference, as editors save them", func() {
		ns.Provider("puppet", "")
		ns.Thread("job", "puppet", `
turns:
- {name: a, prompt: "sh echo hi > notes.txt; ln -s /etc/hostname link"}
- name: b
  promptFrom: {name: input, key: prompt.txt}
  attachments: [{path: notes.txt}, {configMap: {name: input, key: shot.png}}, {imageURL: "https://example.com/a.png"}]
- {name: c, prompt: x, attachments: [{path: link}]}`)
		input := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "input"}, Data: map[string]string{"prompt.txt": "\ufeffone\r\ntwo\rthree"}, BinaryData: map[string][]byte{"shot.png": {1, 2}}}
		ns.Create(input)
		Expect(ns.Reason("job", "InputMissing")).To(ContainSubstring(v1alpha1.LabelInput))
		ns.Patch(input, "input", `metadata: {labels: {bobbin.dev/input: "true"}}`)
		Expect(ns.Reason("job", "InvalidInput")).To(ContainSubstring("outside the workspace"))
		sent := ns.Received("job")[2].Fields().Input
		Expect(sent).To(HaveExactElements(HaveField("Text", "one\ntwo\nthree"), HaveField("Type", "localFile"), HaveField("Type", "localImage"), HaveField("Type", "image")))
		Expect(readFile(sent[1].Path)).To(Equal("hi\n"))
		Expect(readFile(sent[2].Path)).To(Equal("\x01\x02"))
	})

	It("names a prompt file in another encoding, and sends none of it", func() {
		ns.Provider("puppet", "")
		ns.Create(&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: "input", Labels: map[string]string{v1alpha1.LabelInput: "true"}},
			BinaryData: map[string][]byte{"latin": []byte("\ufeffcaf\xe9"), "wide": []byte("h\x00i\x00")},
		})
		for _, key := range []string{"latin", "wide"} {
			ns.Thread(key, "puppet", "turns: [{name: a, promptFrom: {name: input, key: "+key+"}}]")
			Expect(ns.Reason(key, "InputMissing")).To(ContainSubstring("key " + key + " of ConfigMap input is not text in UTF-8"))
		}
	})

	DescribeTable("forks the conversation and the files", func(pool string, sameClaim bool) {
		ns.Provider("puppet", pool)
		ns.Thread("job", "puppet", "", "sh echo one > file", "sh echo two > file")
		ns.Thread("tip", "puppet", "forkFrom: {threadRef: {name: job}}", "history")
		ns.Thread("early", "puppet", "forkFrom: {threadRef: {name: job}, turn: t1}", "history\nsh cat file; echo mine > file")
		Expect(ns.Ready("tip").LastMessage).To(Equal("sh echo one > file | sh echo two > file"))
		Expect(*ns.Ready("early").Fork).To(Equal(v1alpha1.ForkStatus{ConversationAfter: "t1", FilesAfter: "t2"}))
		Expect(harness.Messages(ns.Timeline("early"))).To(Equal([]string{"sh echo one > file", "two"}))
		ns.FollowUp("job", v1alpha1.Turn{Name: "check", Prompt: "sh cat file"})
		Expect(ns.Ready("job").LastMessage).To(Equal("two"))
		shared := ns.Status("tip").Claim == ns.Status("job").Claim
		Expect(shared).To(Equal(sameClaim))
	},
		Entry("on a shared claim", "pool: {threadsPerPod: 4}", true),
		Entry("onto a claim of its own, with room for one pod", "pool: {maxPods: 1}", false),
	)

	It("says so when the agent has lost its context", func() {
		ns.Provider("puppet", "")
		ns.Thread("job", "puppet", "", "sh rm $BOBBIN_DATA_DIR/session-*\nexit")
		ns.Settled("job")
		ns.FollowUp("job", v1alpha1.Turn{Name: "next", Prompt: "hello"})
		Expect(ns.Ready("job").ContextLost).To(ContainSubstring("could not be resumed"))
		Expect(harness.Bodies[event.Session](ns.Timeline("job"), event.TypeSession)).To(ContainElement(HaveField("ContextLost", true)))
	})

	DescribeTable("acts on a hint", func(prompt, outcome string, methods ...string) {
		ns.Provider("puppet", "")
		ns.Thread("job", "puppet", "", prompt, "next")
		Expect(harness.Turns(ns.Settled("job"))[0]).To(Equal("t1 " + outcome))
		Expect(ns.Methods("job")[1:]).To(Equal(methods))
	},
		Entry("rateLimited", "reject rateLimited 1", "Completed", "turn/start", "turn/start", "turn/start"),
		Entry("sessionArchived", "reject sessionArchived 1", "Completed", "turn/start", "thread/unarchive", "turn/start", "turn/start"),
		Entry("sessionArchived twice", "reject sessionArchived 2", "Failed Rejected", "turn/start", "thread/unarchive", "turn/start"),
		Entry("authRequired", "reject authRequired 1", "Failed AuthRequired", "turn/start"),
		Entry("authRequired mid-turn", "hint authRequired\nfail 401", "Failed AuthRequired", "turn/start"),
		Entry("restartRecommended mid-turn", "hint restartRecommended", "Completed", "turn/start", "thread/resume", "turn/start"),
	)

	DescribeTable("stops a turn at a limit, and says so", func(provider, thread, prompt, reason string) {
		ns.Provider("puppet", provider)
		ns.Thread("job", "puppet", thread, prompt)
		Expect(harness.Turns(ns.Settled("job"))).To(Equal([]string{"t1 Failed " + reason}))
		Expect(ns.Methods("job")).To(Equal([]string{"thread/start", "turn/start", "thread/stop"}))
	},
		Entry("silence after an answer (F12)", "timeouts: {silence: 1s}", "", "an answer\nhang", "AgentSilent"),
		Entry("a turn that never opens", "timeouts: {turnStart: 1s}", "", "ignore", "StartTimeout"),
		Entry("tokens, under the Provider's ceiling", "maxBudget: {tokens: 100}", "budget: {tokens: 9000}", "usage 60\nhang", "BudgetExceeded"),
		Entry("time", "", "budget: {time: 1s}", "count 100000 5", "BudgetExceeded"),
	)

	It("counts usage by turn across a session's reset, and shows the agent's own measures", func() {
		ns.Provider("puppet", "timeouts: {idleSession: 1ms}")
		ns.Thread("job", "puppet", "", "usage 10\nusage 5")
		ns.Ready("job")
		Eventually(ns.Methods).WithArguments("job").Should(ContainElement("thread/stop"))
		ns.FollowUp("job", v1alpha1.Turn{Name: "t2", Prompt: `usage 20
delta {"kind":"contextWindow","used":40,"size":1000,"estimated":false,"attach":"open","cost":{"amount":0.25,"currency":"USD"}}
delta {"kind":"provider.modelFallback","originalModel":"large","fallbackModel":"small","reason":"provider","message":"busy"}
delta {"kind":"provider.rateLimits","rateLimits":{"providerId":"p","status":"warning","kind":"credits","windows":[],"reachedReason":null,"overageStatus":null,"overageReason":null}}`})
		status := ns.Ready("job")
		Expect(status.Turns).To(HaveExactElements(HaveField("TotalTokens", int64(30)), HaveField("TotalTokens", int64(40))))
		Expect(*status.Usage).To(Equal(v1alpha1.Usage{InputTokens: 35, OutputTokens: 35, TotalTokens: 70, Cost: "0.2500 USD"}))
		Expect(status).To(And(HaveField("ContextWindow.Used", int64(40)), HaveField("FallbackModel", "small"), HaveField("RateLimit.Status", "warning")))
	})

	It("runs an MCP server's tool from the pod with its credential, and cancels it with the turn", func() {
		cancelled := make(chan bool, 1)
		server := mcp.NewServer(&mcp.Implementation{Name: "docs"}, nil)
		mcp.AddTool(server, &mcp.Tool{Name: "find"}, func(ctx context.Context, _ *mcp.CallToolRequest, in struct{ Word string }) (*mcp.CallToolResult, any, error) {
			if in.Word == "wait" {
				cancelled <- false
				<-ctx.Done()
				cancelled <- true
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "found " + in.Word}}}, nil, nil
		})
		handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
		host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") == "Bearer docs-token" {
				handler.ServeHTTP(w, r)
			}
		}))
		DeferCleanup(func() { host.CloseClientConnections(); host.Close() })
		ns.Secret("docs", map[string]string{"token": "docs-token"})
		ns.Provider("puppet", fmt.Sprintf("{mcpServers: [{name: docs, url: %q}], credentials: [{name: docs, url: %[1]q, urlVar: DOCS, secretKeyRef: {name: docs, key: token}}]}", host.URL+"/mcp"))
		ns.Thread("job", "puppet", "", `tool docs_find {"Word":"bobbin"}`, `tool docs_find {"Word":"wait"}`)
		Eventually(cancelled).Should(Receive(BeFalse()))
		ns.FollowUp("job", v1alpha1.Turn{Name: "stop", Action: v1alpha1.ActionInterrupt})
		Eventually(cancelled).Should(Receive(BeTrue()))
		ns.Ready("job")
		Expect(harness.Messages(ns.Timeline("job"))[0]).To(ContainSubstring("found bobbin"))
		Expect(ns.Received("job")[0].Fields().DynamicTools).To(ConsistOf(HaveField("Name", "docs_find")))
	})
})
