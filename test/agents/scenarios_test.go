//go:build e2e

package agents

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/test/agents/roster"
	"bobbin.dev/bobbin/test/harness"
)

const (
	allow = v1alpha1.DecisionAllowOnce
	deny  = v1alpha1.DecisionDeny
)

func startTicketDesk() string {
	type ticket struct {
		ID string `json:"id"`
	}
	desk := mcp.NewServer(&mcp.Implementation{Name: "desk", Version: "1"}, nil)
	mcp.AddTool(desk, &mcp.Tool{Name: "lookup", Description: "Looks up a ticket."},
		func(_ context.Context, _ *mcp.CallToolRequest, t ticket) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "ticket " + t.ID + " is open"}}}, nil, nil
		})
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return desk }, &mcp.StreamableHTTPOptions{Stateless: true}))
	DeferCleanup(server.Close)
	return server.URL
}

func (s *stage) fails(prompt, reason string) {
	GinkgoHelper()
	name := s.send("job", v1alpha1.ActionPrompt, prompt)
	Expect(harness.Turns(s.Settled("job"))).To(ContainElement(name + " Failed " + reason))
}

func (s *stage) recovers() {
	GinkgoHelper()
	Expect(s.run("job", "[[say recovered]]")).To(Equal("recovered"))
}

func (s *stage) health() *v1alpha1.Health {
	return harness.Get[v1alpha1.Provider](s.Namespace, s.provider.Name).Status.Health
}

// throughThreads has the roster's scenarios that involve the cluster. Each goes on with the Thread "job".
var throughThreads = map[roster.Scenario]func(*stage){
	roster.Text: func(s *stage) {
		status := s.Ready("job")
		Expect(status.LastMessage).To(Equal("Hello there"))
		Expect(status.Usage.TotalTokens).To(BeEquivalentTo(110))
		Expect(status.ContextWindow.Size).To(BeNumerically(">", 1000))
		Expect(s.Timeline("job")).NotTo(ContainElement(HaveField("Type", event.TypeUnhandled)))
		Eventually(s.health).Should(HaveValue(HaveField("Status", "ready")))
	},
	roster.Approval: func(s *stage) {
		s.run("job", "[[run touch allowed]][[run touch denied]]", allow, deny)
		Expect(s.file("job", "allowed")).To(BeAnExistingFile())
		Expect(s.file("job", "denied")).NotTo(BeAnExistingFile())
		Expect(s.items("job")).To(ContainElement(And(HaveField("Command", ContainSubstring("touch denied")), HaveField("ApprovalStatus", "denied"))))
	},
	roster.Edit: func(s *stage) {
		s.run("job", "[[write notes.txt|one]][[edit notes.txt|one|two]]")
		Expect(os.ReadFile(s.file("job", "notes.txt"))).To(BeEquivalentTo("two\n"))
		Expect(s.items("job")).To(ContainElement(HaveField("Changes", ConsistOf(HaveField("Diff", ContainSubstring("+two"))))))
	},
	roster.Steer: func(s *stage) {
		s.streaming("job", 30)
		turns := len(harness.Bodies[event.TurnStarted](s.Timeline("job"), event.TypeTurnStarted))
		s.send("job", v1alpha1.ActionSteer, "[[say steered]]")
		Expect(s.Ready("job").LastMessage).To(Equal("steered"))
		Expect(harness.Bodies[event.TurnStarted](s.Timeline("job"), event.TypeTurnStarted)).To(HaveLen(turns))
	},
	roster.Interrupt: func(s *stage) {
		name := s.send("job", v1alpha1.ActionPrompt, "[[run touch never]]")
		s.Asked("job")
		s.send("job", v1alpha1.ActionInterrupt, "")
		Expect(harness.Turns(s.Settled("job"))).To(ContainElement(HavePrefix(name + " Interrupted")))
		Expect(s.run("job", "[[say back]]")).To(Equal("back"))
		Expect(s.file("job", "never")).NotTo(BeAnExistingFile())
	},
	roster.Resume: func(s *stage) {
		pod := s.Pods()[0]
		s.Delete(&corev1.Pod{}, pod.Name)
		Eventually(s.Pods).ShouldNot(ContainElement(HaveField("UID", pod.UID)))
		messages := len(harness.Messages(s.Timeline("job")))
		Expect(s.run("job", "[[run touch resumed]][[history]]", allow)).To(HavePrefix("History: (say Hello there)"))
		Expect(s.file("job", "resumed")).To(BeAnExistingFile())
		Expect(harness.Messages(s.Timeline("job"))).To(HaveLen(messages + 1))
		Expect(s.Status("job").ContextLost).To(BeEmpty())
	},
	roster.Fork: func(s *stage) {
		s.Thread("fork", s.provider.Name, "{permissionMode: auto, forkFrom: {threadRef: {name: job}}}", "[[run cp README forked]][[history]]")
		Expect(s.Settled("fork").Turns).To(ConsistOf(HaveField("Message", BeEmpty())))
		Expect(s.Ready("fork").LastMessage).To(HavePrefix("History: (say Hello there)"))
		Expect(s.file("fork", "forked")).To(BeAnExistingFile())
		Expect(s.file("job", "forked")).NotTo(BeAnExistingFile())
		s.Delete(&v1alpha1.Thread{}, "fork")
	},
	roster.Tools: func(s *stage) {
		Expect(s.run("job", `[[tool desk_lookup|{"id": "7"}]]`, allow)).To(ContainSubstring("ticket 7 is open"))
	},
	roster.RefusedKey: func(s *stage) {
		s.fails("[[fail 401]]", "AuthRequired")
		Eventually(s.health).Should(HaveValue(HaveField("Status", "unauthenticated")))
		s.ProviderCondition(s.provider.Name, v1alpha1.ConditionDegraded, "AgentUnhealthy")
		s.recovers()
		Eventually(s.health).Should(HaveValue(HaveField("Status", "ready")))
	},
	roster.RateLimit: func(s *stage) {
		s.fails("[[fail 429]]", "RateLimited")
		s.recovers()
	},
}

var _ = Describe("Through Threads", func() {
	for _, a := range roster.All {
		Describe(a.Title, Ordered, ContinueOnFailure, func() {
			var s *stage
			BeforeAll(func() {
				s = newStage(a)
				s.provider.Spec.MCPServers = []v1alpha1.MCPServer{{Name: "desk", URL: startTicketDesk()}}
				s.createProvider()
				git := harness.NewGitServer("")
				git.Repository("shop.git", map[string]string{"README": "shop\n"})
				workspace := fmt.Sprintf("workspace: {git: {url: %q}}", git.Git("shop.git", "rev-parse", "--absolute-git-dir"))
				s.Thread("job", a.Name, "permissionMode: accept-edits\n"+workspace, "[[say Hello there]]")
				s.Settled("job")
			})
			for _, scenario := range roster.ThroughThreads {
				if a.Can(scenario) {
					It(string(scenario), func() { throughThreads[scenario](s) })
				}
			}
		})
	}

	It("keeps the threads of one bridge apart, and a child's death ends only its own turn", func() {
		s := newStage(roster.OpenCode)
		s.provider.Spec.Pool = v1alpha1.Pool{ThreadsPerPod: 2, MaxPods: 1}
		s.createProvider()
		s.Thread("victim", "opencode", "permissionMode: auto", "[[say apples]]")
		s.Thread("bystander", "opencode", "permissionMode: auto", "[[say pears]]")
		Expect(s.Ready("victim").Claim).To(Equal(s.Ready("bystander").Claim))

		s.streaming("bystander", 40)
		name := s.send("victim", v1alpha1.ActionPrompt, "[[run kill -KILL $PPID]]")
		status := s.Settled("victim")
		Expect(harness.Turns(status)).To(ContainElement(name + " Failed AgentFailed"))
		Expect(s.Reason("victim", "AgentFailed")).To(ContainSubstring("signal: killed"))
		s.Ready("bystander")
		Expect(harness.Messages(s.Timeline("bystander"))).To(HaveExactElements("pears", HavePrefix("word1 word2")))
		Expect(s.run("victim", "[[history]]")).To(HavePrefix("History: (say apples)"))
		Expect(harness.Messages(s.Timeline("victim"))).To(HaveExactElements("apples", Not(ContainSubstring("pears"))))
	})
})
