//go:build e2e

package work

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/test/harness"
)

const npmToken = "f3a9-Zq81-npm-4471"

func withSecrets(more string) {
	ns.Secret("env", map[string]string{"NPM_TOKEN": npmToken, "PGUSER": "postgres", "AWS_REGION": "eu-central-1"})
	provider("envFrom: [{secretRef: {name: env}}]\n" + more)
}

var _ = Describe("What is pushed to Gitea", func() {
	BeforeEach(withRepository)
	history := func() string { return onBranch("git log --patch --format=%B") }

	It("has nothing of the set-up's, though the agent commits it all", func() {
		withSecrets(`setup: [sh, -c, 'echo "token=$NPM_TOKEN" > .npmrc; echo built >> list; mkdir -p node_modules/x; touch node_modules/x/y; cat .npmrc']`)
		job("", "echo one > one; git add -A; git commit -qm All")
		Expect(ns.Ready("job").Workspace.Files).To(ConsistOf("one"))
		Expect(pushedFiles()).To(Equal("README list one"))
		Expect(history()).NotTo(Or(ContainSubstring(npmToken), ContainSubstring("built")))
		Expect(harness.Bodies[event.Setup](ns.Timeline("job"), event.TypeSetup)).To(HaveExactElements(
			HaveField("Output", "token=[masked]\n"), HaveField("Status", "completed")))
		Expect(bobbin("logs", "job")).To(ContainSubstring("token=[masked]"))

		By("taking in a person's change to a file that the set-up has changed")
		personPushes("echo theirs > list")
		Expect(agent("cat list .npmrc; echo two > two")).To(completed())
		Expect(ns.Status("job").LastMessage).To(Equal("theirs\ntoken=[masked]"))
		Expect(pushedFiles()).To(Equal("README list one two"))
	})

	It("never has a Secret's value, in a file, an earlier commit or a message", func() {
		withSecrets("")
		job("", `echo "$NPM_TOKEN" > config; echo one > one; git add -A; git commit -qm Oops`)
		Expect(lastTurn("job")).To(failed("SecretInWork", "config"))
		Expect(branches()).To(Equal("main"))
		Expect(*ns.Status("job").Workspace).To(And(
			HaveField("Snapshot", v1alpha1.SnapshotPartial), HaveField("LeftOut", ConsistOf(HavePrefix("config")))))
		dir := GinkgoT().TempDir()
		Expect(refused("checkout", "job", dir)).To(ContainSubstring("lacks config"))
		Expect(sh(dir, "cat one; git cat-file --batch-all-objects --batch")).To(And(HavePrefix("one"), Not(ContainSubstring(npmToken))))

		By("keeping the workspace, which has the only copy")
		ns.Patch(&v1alpha1.Thread{}, "job", "spec: {ttl: 1ms, workspace: {expireAfter: 1ms}}")
		Eventually(ns.Notes).Should(ContainElements(HavePrefix("WorkspaceKept"), HavePrefix("TTLIgnored")))
		ns.Patch(&v1alpha1.Thread{}, "job", "spec: {ttl: null, workspace: {expireAfter: null}}")

		Expect(agent(`echo clean > config; git commit -qam "Remove $NPM_TOKEN"`)).To(completed())
		Expect(history()).To(And(ContainSubstring("+clean"), Not(ContainSubstring(npmToken))))
		Expect(ns.Status("job").Workspace.Snapshot).To(Equal(v1alpha1.SnapshotWhole))

		By("leaving what was pushed in a partial snapshot")
		Expect(agent(`echo "$NPM_TOKEN" > config; echo two > two`)).To(failed("SecretInWork", "config"))
		dir = GinkgoT().TempDir()
		refused("checkout", "job", dir)
		Expect(sh(dir, "git rev-parse HEAD; cat config; git status --short")).To(Equal(onBranch("git rev-parse HEAD") + "\nclean\n?? two"))
	})

	It("may have an ordinary word or a setting that a Secret has, and checkout is exact where a patch is not", func() {
		withSecrets("")
		job("", `echo "gorm.io/driver/$PGUSER in $AWS_REGION" > go.mod`)
		ns.Ready("job")
		Expect(onBranch("cat go.mod")).To(Equal("gorm.io/driver/postgres in eu-central-1"))
		Expect(sh(checkout("job"), "cat go.mod")).To(Equal("gorm.io/driver/postgres in eu-central-1"))
		for script, flaw := range map[string]string{"true": "masked", `rm go.mod; printf 'caf\351\n' > file`: "UTF-8", `rm go.mod; printf '\0\1' > file`: "binary"} {
			name := strings.ToLower(flaw)
			ns.Thread(name, "puppet", "forkFrom: {threadRef: {name: job}}", "sh "+script)
			ns.Ready(name)
			session := cli("diff", name, "--raw")
			Expect(session.ExitCode()).To(Equal(1))
			Expect(session.Out.Contents()).To(BeEmpty())
			Expect(string(session.Err.Contents())).To(ContainSubstring(flaw))
			const sums = "cat file go.mod 2>/dev/null | cksum"
			Expect(sh(checkout(name), sums)).To(Equal(sh(workspaceOf(name), sums)))
		}
	})

	const litter = "echo A=1 > .env; mkdir -p node_modules/x; echo x > node_modules/x/y; head -c 30000000 /dev/zero > tool; echo one > one"

	It("has a token in a tracked file only with approval", func() {
		provider("")
		job("", "echo TOKEN=ghp_$(printf %036d 7) >> README")
		Expect(ns.Asked("job").Spec.Request.Reason).To(ContainSubstring(`"README": a likely key`))
		ns.Answer("job", "decision: allow_once")
		Expect(lastTurn("job")).To(completed())
		Expect(agent("echo more >> README")).To(completed())
	})

	It("has likely keys, dependencies and large files only once an approver has seen their names", func() {
		provider("")
		job("", litter)
		Expect(ns.Asked("job").Spec.Request.Reason).To(And(ContainSubstring(`".env"`), ContainSubstring(`"node_modules/"`), ContainSubstring(`"tool"`)))
		Expect(bobbin("status", "job")).To(ContainSubstring(".env"))
		ns.Answer("job", "decision: deny")
		Expect(lastTurn("job")).To(failed("PushDenied", ".env, node_modules/, tool"))
		Expect(branches()).To(Equal("main"))

		add(v1alpha1.ActionPrompt, "sh printf '.env\\nnode_modules\\n' > .gitignore")
		Expect(ns.Asked("job").Spec.Request.Summary).To(Equal("push tool"))
		add(v1alpha1.ActionInterrupt, "")
		ns.Reason("job", "WorkNotPushed")
		add(v1alpha1.ActionPush, "")
		Eventually(ns.Interactions).Should(ConsistOf(HaveField("Spec.Request.Turn", "f3")))
		ns.Answer("job", "decision: allow_once")
		Expect(lastTurn("job")).To(completed())
		Expect(pushedFiles()).To(Equal(".gitignore README list one tool"))
		Expect(agent("echo more >> tool")).To(completed())
	})

	It("fails an unattended turn with that list", func() {
		provider("")
		job("unattended: true", litter+"; git add -A; git commit -qm All")
		Expect(lastTurn("job")).To(failed("PushNeedsApproval", ".env", "node_modules/", "tool"))
		Expect(agent("git rm -qr .env node_modules tool; git commit -qm Tidy")).To(completed())
		Expect(onBranch("git log --name-only --format= | sort | xargs")).To(Equal("README list one"))
	})

	It("is listed against the merge base, with every file and its kind", func() {
		provider("")
		job("", "git mv list renamed; rm README; seq 700000 > big.lock; echo last > zebra")
		ns.Ready("job")
		sh(clone, "git checkout -q main; echo upstream > upstream; git add -A; git commit -qm Upstream; git push -q")
		Expect(agent("git pull -q --no-rebase --no-edit origin main")).To(completed())
		Expect(bobbin("diff", "job", "--stat")).To(MatchRegexp(
			`^FILE.*\nREADME +0 +1 +deleted\nbig.lock +700000 +0 +added\nrenamed +0 +0 +renamed from list\nzebra +1 +0 +added\n$`))
		session := cli("diff", "job")
		Expect(string(session.Out.Contents())).To(ContainSubstring("+last"))
		Expect(string(session.Err.Contents())).To(ContainSubstring("big.lock"))

		Expect(agent("git rm -qr .; git checkout origin/main -- .")).To(completed())
		Expect(ns.Status("job").Workspace.FilesChanged).To(BeZero())
		Expect(bobbin("diff", "job")).To(BeEmpty())
	})
})
