//go:build e2e

package agents

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/test/agents/roster"
	"bobbin.dev/bobbin/test/harness"
)

// A session of thirty commands.
var (
	allowedCommands = []string{
		"pwd", "ls -la", "ls app", "cat README", "head -5 README", "tail -n 1 README", "wc -l README", "sed -n 1,2p README", "grep -rn shop .",
		"grep -c shop README", "find . -name README", "cat README | sort | uniq -c", "git status --short", "git log --oneline -3", "git diff",
		"git show --stat HEAD", "git ls-files", "sh test.sh", "sh test.sh -v 2>&1 | tail -3", "sh test.sh > test.log", "cat test.log", "echo done",
		"sh test.sh && git diff --stat",
	}
	askedCommands  = []string{"touch made", "sh test.sh; mkdir -p out", "cp README copy"}
	deniedCommands = []string{"curl --version", "sh test.sh && git push"}
)

var _ = Describe("Under rules that allow tests and reads, and deny curl and git push,", func() {
	for _, a := range roster.All {
		It("a session asks only for the rest: "+a.Title, func() {
			s, git := newStage(a), harness.NewGitServer("")
			git.Repository("shop.git", map[string]string{"README": "shop\n", "test.sh": "echo PASS\n", "app/main": ""})
			s.provider.Spec.Rules = append(s.provider.Spec.Rules,
				v1alpha1.Rule{Command: []string{"sh", "test.sh"}, Decision: "Allow"},
				v1alpha1.Rule{Command: []string{"curl"}, Decision: "Deny"}, v1alpha1.Rule{Command: []string{"git", "push"}, Decision: "Deny"})
			s.createProvider()
			s.Thread("job", a.Name, "workspace: {git: {url: "+git.Git("shop.git", "rev-parse", "--absolute-git-dir")+"}}")
			script := func(commands ...string) string {
				return "[[run " + strings.Join(commands, "]][[run ") + "]][[say Done.]]"
			}

			Expect(s.run("job", script(allowedCommands...))).To(Equal("Done."))
			s.run("job", script(append(slices.Clone(askedCommands), askedCommands[0])...),
				v1alpha1.DecisionAllowForSession, v1alpha1.DecisionAllowOnce, v1alpha1.DecisionAllowOnce)
			Expect(s.run("job", script(deniedCommands...))).To(Equal("Done."))
			s.send("job", v1alpha1.ActionPrompt, script("rm made"))
			s.Answer("job", `decision: deny, reason: "Keep that file. [[say Kept.]]"`)
			s.Settled("job")

			var byPerson, allowed, denied int
			for _, decided := range harness.Bodies[event.Interaction](s.Timeline("job"), event.TypeInteraction) {
				switch {
				case decided.By != "":
					byPerson++
				case strings.HasPrefix(decided.Reason, "allowed "):
					allowed++
				case strings.Contains(decided.Reason, "decision: Deny}"):
					denied++
				}
			}
			Expect([]int{allowed, byPerson, denied}).To(Equal([]int{len(allowedCommands) + 1, len(askedCommands) + 1, len(deniedCommands)}))
			Expect(s.file("job", "made")).To(BeAnExistingFile())
			Expect(s.model.Requests()).To(ContainElement(ContainSubstring("Keep that file.")))
		})
	}
})
