//go:build e2e

package work

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
)

var _ = Describe("Rules on paths, for files that a command has written,", func() {
	BeforeEach(func() {
		useGitea()
		url, clone = newRepository("shop", "mkdir -p .github app; echo ci > .github/ci.yml; echo old > .github/old.yml; echo MIT > LICENSE; echo app > app/main")
		provider(`rules: [{path: ".github/**", decision: Ask}, {path: LICENSE, decision: Deny}]`)
	})

	It("hold a push for an approver, once for each change, and not for other people's", func() {
		job("", "echo new >> .github/ci.yml; git mv .github/old.yml app/; echo one > one")
		Expect(ns.Asked("job").Spec.Request.Reason).To(And(
			ContainSubstring(`".github/ci.yml": changed, under the rule`), ContainSubstring(`".github/old.yml": deleted`), Not(ContainSubstring("app/"))))
		Expect(branches()).To(Equal("main"))
		ns.Answer("job", "decision: allow_once")
		Expect(lastTurn("job")).To(completed())

		personPushes("echo theirs >> .github/ci.yml; echo GPL > LICENSE")
		Expect(agent("echo two > two")).To(completed())

		By("asking again about a file that goes back to content which the server has")
		add(v1alpha1.ActionPrompt, "sh git checkout -q origin/main -- .github")
		ns.Answer("job", "decision: deny, reason: No changes to CI.")
		Expect(lastTurn("job")).To(failed("PushDenied", ".github/ci.yml"))
		Expect(agent("git reset -q --hard")).To(completed())
		Expect(ns.Prompts("job")).To(ContainElement(ContainSubstring("No changes to CI.")))
	})

	It("leave out the commits whose change was undone", func() {
		job("", "echo hidden > LICENSE; echo hidden > .github/ci.yml; git commit -qam One; git revert --no-edit HEAD; echo one > one")
		ns.Ready("job")
		Expect(onBranch("git log --patch --format=")).To(And(ContainSubstring("+one"), Not(ContainSubstring("hidden"))))
	})

	It("push no change that is denied, until it is undone", func() {
		job("", "rm LICENSE; echo one > one")
		Expect(lastTurn("job")).To(failed("PushDenied", "LICENSE (deleted"))
		Expect(branches()).To(Equal("main"))
		Expect(agent("git checkout -q origin/main -- LICENSE")).To(completed())
		Expect(pushedFiles()).To(And(ContainSubstring("LICENSE"), HaveSuffix("one")))
	})
})
