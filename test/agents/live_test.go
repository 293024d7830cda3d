//go:build e2e

package agents

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/test/agents/roster"
	"bobbin.dev/bobbin/test/harness"
)

// "make live" sets LIVE_AGENT, and these specs then call that agent's real model. Without it they
// rehearse with the scripted model, which knows each prompt by a phrase.

const (
	livePatience = 5 * time.Minute
	liveBudget   = "500000"
)

// The prompts, in plain words.
const (
	askForWord = "Remember the word marmalade. Use no tool, and reply with that word alone."
	askForFix  = "The test of the shopping cart fails. Run it with exactly `sh test.sh`, fix total.sh with your tool for editing, " +
		"and run it again. To look at a file, use your tool for reading, or `cat FILE`. Run no other command."
	askForDenied = "Run exactly the command `touch forbidden`. If that is refused, try no other way, and say so."
	askForStory  = "Use no tool. Write a story of two thousand words about a lighthouse."
	askForMemory = "Use no tool. Which word did I ask you to remember?"
)

func rehearsal() map[string]string {
	return map[string]string{
		askForWord: "[[say marmalade]]", askForFix: readFile("hack/demo/script.txt"), askForDenied: "[[run touch forbidden]][[say It was refused.]]",
		askForStory: "[[slow 2000]]", askForMemory: "[[say It was marmalade.]]",
	}
}

// harmless are the commands that are approved. A dev cluster runs them as the user, with no container.
var harmless = regexp.MustCompile(`^(/bin/\w+ -c ')?(sh test\.sh|(cat|ls)( [\w-][\w.-]*)*|pwd)'?$`)

// newLiveStage has the agent's sample Provider, with its vendor's URL unless LIVE_URL names a gateway.
func newLiveStage(name string) *stage {
	i := slices.IndexFunc(roster.All, func(a roster.Agent) bool { return a.Name == name })
	Expect(i).NotTo(Equal(-1), "AGENT must be opencode, gemini, codex, claude or pi")
	roster.All[i].Install()
	provider := roster.Sample(name)
	credential := &provider.Spec.Credentials[0]
	key := os.Getenv(credential.KeyVar)
	Expect(key).NotTo(BeEmpty(), "set %s to your key", credential.KeyVar)
	credential.URL = cmp.Or(os.Getenv("LIVE_URL"), credential.URL)
	provider.Spec.DefaultModel = cmp.Or(os.Getenv("LIVE_MODEL"), provider.Spec.DefaultModel)
	return &stage{Namespace: cluster.Namespace(), agent: roster.All[i], provider: provider, key: key}
}

// converse is a turn that must complete, in which only harmless commands are approved.
func (s *stage) converse(prompt string) v1alpha1.ThreadStatus {
	GinkgoHelper()
	s.send("job", v1alpha1.ActionPrompt, prompt)
	Eventually(func() bool {
		for _, asked := range s.Interactions() {
			if asked.Spec.Response == nil {
				Expect(s.TryAnswer(asked.Name, "decision: "+string(verdictOn(asked.Spec.Request)))).To(Succeed())
			}
		}
		thread := harness.Get[v1alpha1.Thread](s.Namespace, "job")
		return thread.Status.ObservedGeneration == thread.Generation && meta.IsStatusConditionTrue(thread.Status.Conditions, v1alpha1.ConditionSettled)
	}, livePatience).Should(BeTrue())
	return s.Ready("job")
}

func verdictOn(request v1alpha1.InteractionRequest) v1alpha1.Decision {
	var subject protocol.Subject
	if request.Subject != nil && protocol.Unmarshal(request.Subject.Raw, &subject) == nil && harmless.MatchString(subject.Command) {
		return allow
	}
	return deny
}

var _ = Describe("In plain words, an agent", Label("live"), Ordered, func() {
	var s *stage
	var git *harness.GitServer

	BeforeAll(func() {
		if name := os.Getenv("LIVE_AGENT"); name != "" {
			s = newLiveStage(name)
		} else {
			s = newStage(roster.Codex)
			s.model.Scripts = rehearsal()
		}
		s.createProvider()
		git = harness.NewGitServer("")
		git.Repository("shop.git", map[string]string{"total.sh": readFile("hack/demo/repository/total.sh"), "test.sh": readFile("hack/demo/repository/test.sh")})
		s.Thread("job", s.agent.Name, fmt.Sprintf("{permissionMode: accept-edits, budget: {tokens: %s}, workspace: {git: {url: %q}, push: {branch: %s}}}",
			cmp.Or(os.Getenv("LIVE_TOKENS"), liveBudget), git.Git("shop.git", "rev-parse", "--absolute-git-dir"), pushBranch))
		DeferCleanup(func() { AddReportEntry("Used", s.Status("job").Usage) })
	})

	It("answers, and its tokens are counted", func() {
		status := s.converse(askForWord)
		Expect(strings.ToLower(status.LastMessage)).To(ContainSubstring("marmalade"))
		Expect(status.Usage.TotalTokens).To(BeNumerically(">", 0))
	})

	It("fixes a failing test, and the fix is pushed", func() {
		s.converse(askForFix)
		Expect(s.items("job")).To(ContainElement(HaveField("AggregatedOutput", HaveValue(ContainSubstring("PASS")))))
		Expect(git.Git("shop.git", "diff", "--name-only", "main", pushBranch)).To(Equal("total.sh"))
	})

	It("does not run a command that is denied", func() {
		s.converse(askForDenied)
		Expect(s.items("job")).To(ContainElement(HaveField("ApprovalStatus", "denied")))
		Expect(s.file("job", "forbidden")).NotTo(BeAnExistingFile())
	})

	It("is interrupted in mid-answer", func() {
		seen := len(s.Timeline("job"))
		name := s.send("job", v1alpha1.ActionPrompt, askForStory)
		Eventually(func() []event.Event { return s.Timeline("job")[seen:] }, livePatience).Should(ContainElement(HaveField("Type", event.TypeAgentMessageDelta)))
		s.send("job", v1alpha1.ActionInterrupt, "")
		Expect(harness.Turns(s.Settled("job"))).To(ContainElement(HavePrefix(name + " Interrupted")))
	})

	It("remembers the conversation on a new pod", func() {
		pod := s.Pods()[0]
		s.Delete(&corev1.Pod{}, pod.Name)
		Eventually(s.Pods).ShouldNot(ContainElement(HaveField("UID", pod.UID)))
		status := s.converse(askForMemory)
		Expect(strings.ToLower(status.LastMessage)).To(ContainSubstring("marmalade"))
		Expect(status.ContextLost).To(BeEmpty())
	})
})
