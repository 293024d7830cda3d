package work

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/conversation"
	. "bobbin.dev/bobbin/test/expect"
	"bobbin.dev/bobbin/test/harness"
)

// agentMoves are what the agent does at random. @ stands for a number that no other move has had, and FILE for
// one of a few names. Any of them may fail, as an agent's commands do.
var agentMoves = []string{
	"echo @ >> FILE", "echo @ >> FILE", "echo @ > new@", "mkdir -p dir; echo @ > dir/FILE", "rm -f FILE", "git mv FILE moved@",
	`printf '\0@' > binary`, "chmod +x FILE", "ln -sfn FILE link", "echo agent @ > shared",
	"git add -A; git commit -m @", "git add -A; git commit -m @", "git add -A; git commit --amend -m @",
	"git reset --soft HEAD~", "git reset --hard HEAD~", "git stash; git stash pop",
	"git add -A; git commit -m @; git fetch; git rebase origin/main || git rebase --abort",
	"git add -A; git commit -m @; git pull --no-rebase --no-edit origin main || git merge --abort",
	"git checkout -b side@", "git checkout -b side@; echo @ > side; git add -A; git commit -m @; git checkout -",
	"git init nested@; echo @ > nested@/file", "git push --force origin HEAD:" + branch,
	`echo "$TOKEN" > leak; git add leak; git commit -m @; rm leak`, "echo @ > .env",
}

// tidy is what an agent does when it is told why its work was not pushed.
const tidy = "rm -f .env; grep -rl '^<<<<<<<' --exclude-dir=.git . | xargs -r sed -i '/^[<=>]\\{7\\}/d'; git stash clear; " +
	"git add -A; git commit -m Tidy; git checkout -B " + branch + "; git branch --list 'side*' | xargs -r git branch -D"

// describeFiles prints each file's mode and content, without asking git. It leaves out what the set-up made.
const describeFiles = `find . -name .git -prune -o ! -type d ! -name set-up -print | LC_ALL=C sort | while read -r f; do
  if test -L "$f"; then echo "$f -> $(readlink "$f")"; else echo "$f $(test -x "$f" && echo x) $(cksum < "$f")"; fi
done`

const propertyToken = "tok-4f1d-9c77-Zx"

// A trial is one seeded run. WORK_SEED and WORK_TURNS choose another.
type trial struct {
	*rand.Rand
	server *harness.GitServer
	// remote is the repository's folder on the server, and clone the person's.
	remote, clone string
	count         int
	// theirs are the person's commits, and tip the branch's commit after the last turn.
	theirs []string
	tip    string
}

func (t *trial) expand(move string) string {
	t.count++
	return strings.NewReplacer("@", strconv.Itoa(t.count), "FILE", "file"+strconv.Itoa(t.IntN(3))).Replace(move)
}

func (t *trial) branchTip() string {
	return sh(t.remote, "git rev-parse -q --verify "+branch+" || true")
}

// personMoves may push to the thread's branch or to main, and reports whether it changed the former.
func (t *trial) personMoves() bool {
	target := []string{branch, branch, "main", "", "", ""}[t.IntN(6)]
	if target == "" || target == branch && t.tip == "" {
		return false
	}
	change := t.expand([]string{"echo @ > theirs@", "echo @ > theirs@", "echo person @ > shared"}[t.IntN(3)])
	commit := sh(t.clone, "git fetch -q; git checkout -q --detach origin/"+target+"; "+change+
		"; git add -A; git commit -qm Person; git push -q origin HEAD:"+target+"; git rev-parse HEAD")
	if target == branch {
		t.theirs = append(t.theirs, commit)
	}
	return target == branch
}

// turn runs one, and gives how it ended and the agent's files at its end.
func (t *trial) turn(script string) (ended v1alpha1.TurnStatus, files string, raced bool) {
	t.personMoves()
	gate, open := harness.Gate()
	record := GinkgoT().TempDir() + "/files"
	describe := strings.ReplaceAll(strings.ReplaceAll(describeFiles, "do\n", "do "), "\n", "; ")
	add(v1alpha1.ActionPrompt, fmt.Sprintf("sh (%s) >/dev/null 2>&1; %s > %s.new; mv %[3]s.new %[3]s\n%s", script, describe, record, gate))
	Eventually(record).Should(BeAnExistingFile())
	raced = t.personMoves()
	rejects := t.IntN(6) == 0
	if rejects {
		sh(t.remote, `printf '#!/bin/sh\necho not today; exit 1' > hooks/pre-receive; chmod +x hooks/pre-receive`)
	}
	open()
	ended = lastTurn("job")
	sh(t.remote, "rm -f hooks/pre-receive")
	if ended.Reason == conversation.ReasonPushFailed {
		Expect(rejects).To(BeTrue(), ended.Message)
		Expect(ended.Message).To(ContainSubstring("not today"))
		if t.IntN(2) == 0 {
			expire("job")
		}
		add(v1alpha1.ActionRetry, "")
		ended = lastTurn("job")
		Expect(ended).To(completed())
	}
	return ended, strings.TrimSpace(string(Must(os.ReadFile(record)))), raced
}

// withoutTheirs leaves out what a person may have changed since the agent last looked.
func withoutTheirs(files string) []string {
	return slices.DeleteFunc(strings.Split(files, "\n"), func(line string) bool {
		return strings.HasPrefix(line, "./theirs") || strings.HasPrefix(line, "./shared")
	})
}

func (t *trial) check(ended v1alpha1.TurnStatus, files string, raced bool) {
	same := func(dir string) {
		GinkgoHelper()
		if found := sh(dir, describeFiles); raced {
			Expect(withoutTheirs(found)).To(Equal(withoutTheirs(files)))
		} else {
			Expect(found).To(Equal(files))
		}
	}
	same(checkout("job"))
	before := t.tip
	t.tip = t.branchTip()
	if t.tip != "" {
		Expect(sh(t.remote, "git rev-list "+before+" "+strings.Join(t.theirs, " ")+" --not "+branch)).To(BeEmpty(), "commits are gone")
		Expect(sh(t.remote, "git log --patch "+branch)).NotTo(ContainSubstring(propertyToken))
		Expect(sh(t.remote, "git log --format= --patch --raw "+branch)).NotTo(MatchRegexp(`set-up|\.env| 160000 |\+<<<<<<<`))
	}
	if ended.State != v1alpha1.TurnCompleted {
		Expect(ended.Reason).To(BeElementOf("MergeConflict", "WorkElsewhere", "PushNeedsApproval"), ended.Message)
		Expect(ns.Status("job").Workspace.UpToDate).To(HaveValue(BeFalse()))
		return
	}
	if t.tip == "" {
		Expect(ns.Status("job").Workspace.FilesChanged).To(BeZero())
		return
	}
	sh(t.clone, "git fetch -q; git checkout -q --detach "+t.tip)
	same(t.clone)
}

var _ = It("keeps an agent's random work safe, while a person pushes and the server rejects", func() {
	seed := Must(strconv.ParseUint(cmp.Or(os.Getenv("WORK_SEED"), "1"), 10, 64))
	t := &trial{Rand: rand.New(rand.NewPCG(seed, 0)), server: harness.NewGitServer("the-git-token"), clone: GinkgoT().TempDir()}
	address := t.server.Repository("shop.git", map[string]string{"file0": "0\n", "file1": "1\n", "shared": "shared\n"})
	t.remote = t.server.Git("shop.git", "rev-parse", "--absolute-git-dir")
	sh(home, "git config --global url."+t.remote+".insteadOf "+address)
	sh(t.clone, "git clone -q "+address+" .; mkdir -p "+t.remote+"/hooks")
	ns.Secret("git", map[string]string{"token": "the-git-token", "TOKEN": propertyToken})
	ns.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "ca"}, Data: map[string]string{"ca.crt": t.server.CA()}})
	ns.Provider("puppet", fmt.Sprintf(`
setup: [sh, -c, 'echo "$TOKEN" > set-up']
env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: git, key: TOKEN}}}]
network: {caBundle: {name: ca, key: ca.crt}}
credentials: [{name: git, url: %q, secretKeyRef: {name: git, key: token}, git: {pushBranches: ["agents/*"]}}]`, t.server.URL))
	ns.Thread("job", "puppet", fmt.Sprintf("{unattended: true, workspace: {git: {url: %q}, push: {branch: %s}}}", address, branch))

	outcomes, script := map[string]int{}, "true"
	for turn := range Must(strconv.Atoi(cmp.Or(os.Getenv("WORK_TURNS"), "20"))) {
		for range 1 + t.IntN(4) {
			script += "; " + t.expand(agentMoves[t.IntN(len(agentMoves))])
		}
		By(fmt.Sprintf("seed %d, turn %d: %s", seed, turn, script))
		ended, files, raced := t.turn(script)
		t.check(ended, files, raced)
		outcomes[cmp.Or(ended.Reason, "Completed")]++
		script = "true"
		if ended.State != v1alpha1.TurnCompleted {
			script = tidy
		}
	}
	AddReportEntry("outcomes", outcomes)
	Expect(outcomes).To(HaveKey("Completed"))
})
