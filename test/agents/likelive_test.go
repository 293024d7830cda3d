//go:build e2e

package agents

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/test/agents/roster"
	"bobbin.dev/bobbin/test/harness"
)

const pushBranch = "agents/job"

// job is an agent's Thread "job", which pushes to a repository of its own, and which runs every scenario.
type job struct {
	*stage
	git *harness.GitServer
	// entry is the scenario's first. seen and calls are how long the timeline and the ledger were before it.
	entry       string
	seen, calls int
}

// A play is one scenario. Every agent is given its prompt before any is checked, since most of the
// time goes in the agents' own waits between retries.
type play struct {
	prompt string
	// promptFor, if set, is in place of prompt.
	promptFor func(roster.Agent) string
	check     func(*job)
}

func startJob(a roster.Agent) *job {
	j := &job{stage: newStage(a), git: harness.NewGitServer("")}
	files := map[string]string{
		"AGENTS.md": "Use tabs. @docs/style.md\n", "docs/style.md": "Sort imports.", "README": "shop\n",
		"long.txt": strings.Repeat("a line\n", 200), "thrice.txt": "old\n1\nold\n2\nold\n", "sub/keep": "",
	}
	maps.Copy(files, a.Guides)
	maps.Copy(files, a.Loosening)
	j.git.Repository("shop.git", files)
	j.createProvider()
	url := j.git.Git("shop.git", "rev-parse", "--absolute-git-dir")
	j.Thread("job", a.Name, fmt.Sprintf("{permissionMode: auto, workspace: {git: {url: %q}, push: {branch: %s}}}", url, pushBranch), "[[say ready]]")
	return j
}

func (j *job) begin(p play) {
	j.Settled("job")
	j.seen = len(j.Timeline("job"))
	j.calls = len(j.model.Ledger())
	if p.promptFor != nil {
		p.prompt = p.promptFor(j.agent)
	}
	j.entry = j.send("job", v1alpha1.ActionPrompt, p.prompt)
}

// ended waits for the Thread to settle, and gives an entry's state and reason.
func (j *job) ended(entry string) string {
	GinkgoHelper()
	turns := j.Settled("job").Turns
	turn := turns[slices.IndexFunc(turns, func(turn v1alpha1.TurnStatus) bool { return turn.Name == entry })]
	GinkgoWriter.Println(turn.Message)
	return strings.TrimSpace(fmt.Sprint(turn.State, " ", turn.Reason))
}

// answer waits for the scenario's turn, which must complete.
func (j *job) answer() string {
	GinkgoHelper()
	Expect(j.ended(j.entry)).To(Equal("Completed"))
	return j.Ready("job").LastMessage
}

func (j *job) events() []event.Event { return j.Timeline("job")[j.seen:] }

// asked gives the item of each request that the scenario has had decided, as it was when it was asked.
func (j *job) asked() (items []event.Item) {
	opened := map[string]event.Item{}
	for _, e := range j.events() {
		for _, item := range harness.Bodies[event.Item]([]event.Event{e}, event.TypeItemStarted) {
			opened[e.ItemID] = item
		}
		for _, decided := range harness.Bodies[event.Interaction]([]event.Event{e}, event.TypeInteraction) {
			if len(decided.Resolution) > 0 {
				items = append(items, opened[decided.ItemID])
			}
		}
	}
	return items
}

func (j *job) pushed() []string {
	return strings.Fields(j.git.Git("shop.git", "ls-tree", "-r", "--name-only", pushBranch))
}

// cli runs the plugin, and decodes what it prints.
func (j *job) cli(into any, args ...string) {
	GinkgoHelper()
	command := exec.Command(filepath.Join(cluster.Root, "bin", "kubectl-bobbin"), append(args, "--namespace", j.Name, "-o", "json")...)
	command.Env = []string{"KUBECONFIG=" + cluster.Kubeconfig, "HOME=" + GinkgoT().TempDir()}
	command.Stderr = GinkgoWriter
	output, _ := command.Output() // A turn that fails has a result too.
	Expect(protocol.Unmarshal(output, into)).To(Succeed())
}

// sent is what "kubectl bobbin send --wait" prints.
type sent struct {
	State  string `json:"state"`
	Reason string `json:"reason"`
	Answer string `json:"answer"`
	Model  string `json:"model"`
}

func (j *job) sendAndWait(prompt string) (result sent) {
	GinkgoHelper()
	j.cli(&result, "send", "job", prompt, "--wait")
	return result
}

var _ = Describe("With a model that does as a live one does", Ordered, ContinueOnFailure, func() {
	jobs := map[string]*job{}
	BeforeAll(func() {
		for _, a := range roster.All {
			jobs[a.Name] = startJob(a)
		}
	})
	for _, scenario := range roster.LikeLive {
		agents := slices.DeleteFunc(slices.Clone(roster.All), func(a roster.Agent) bool { return !a.Can(scenario) })
		Describe(string(scenario), func() {
			BeforeAll(func() {
				for _, a := range agents {
					jobs[a.Name].begin(plays[scenario])
				}
			})
			for _, a := range agents {
				It(a.Title, func() { plays[scenario].check(jobs[a.Name]) })
			}
		})
	}

	It("leaves Claude Code its full context window and its tool search behind the proxy", func() {
		j := jobs[roster.Claude.Name]
		Expect(j.Settled("job").ContextWindow.Size).To(BeEquivalentTo(1_000_000))
		Expect(j.model.Requests()[0]).To(ContainSubstring(`"name":"ToolSearch"`))
	})
})
