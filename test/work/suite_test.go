// Package work tests that an agent's work is safe: its branch, its snapshots, and the commands that use them.
package work

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/hack/devcluster"
	. "bobbin.dev/bobbin/test/expect"
	"bobbin.dev/bobbin/test/harness"
)

// branch is the one that the Thread "job" pushes to.
const branch = "agents/fix"

var (
	cluster *harness.Cluster
	ns      *harness.Namespace
	// home is that of a person, with git set up for the server.
	home    string
	entries int
	// moreTools is a folder for programs that some specs add to every PATH.
	moreTools string
)

func TestWork(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Work")
}

var _ = BeforeSuite(func() {
	moreTools = GinkgoT().TempDir()
	GinkgoT().Setenv("PATH", moreTools+":"+os.Getenv("PATH"))
	cluster = harness.Start(devcluster.Options{})
})

var _ = BeforeEach(func() {
	ns = cluster.Namespace()
	home = GinkgoT().TempDir()
	entries = 0
	sh(home, "git config --global user.name Person; git config --global user.email person@example.com; git config --global pull.rebase true")
})

func environment() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "KUBECONFIG=" + cluster.Kubeconfig}
}

// sh runs a script as the person, and gives its output.
func sh(dir, script string) string {
	GinkgoHelper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = dir
	command.Env = environment()
	command.Stderr = GinkgoWriter
	output, err := command.Output()
	Expect(err).NotTo(HaveOccurred(), "%s\n%s", script, output)
	return strings.TrimSpace(string(output))
}

// cli runs the plugin as the person, to its end.
func cli(args ...string) *gexec.Session {
	GinkgoHelper()
	command := exec.Command(filepath.Join(cluster.Root, "bin", "kubectl-bobbin"), append([]string{"--namespace=" + ns.Name}, args...)...)
	command.Dir = home
	command.Env = environment()
	session := Must(gexec.Start(command, GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() { session.Kill().Wait() })
	return session.Wait()
}

// bobbin gives the standard output of a command that must succeed.
func bobbin(args ...string) string {
	GinkgoHelper()
	session := cli(args...)
	Expect(session).To(gexec.Exit(0))
	return string(session.Out.Contents())
}

// refused gives the standard error of a command that must fail.
func refused(args ...string) string {
	GinkgoHelper()
	session := cli(args...)
	Expect(session.ExitCode()).NotTo(BeZero())
	return string(session.Err.Contents())
}

// checkout gives a new folder with a thread's work.
func checkout(thread string, flags ...string) string {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	bobbin(append([]string{"checkout", thread, dir}, flags...)...)
	return dir
}

// add appends an entry to the Thread "job".
func add(action v1alpha1.Action, prompt string) {
	GinkgoHelper()
	entries++
	ns.FollowUp("job", v1alpha1.Turn{Name: fmt.Sprint("f", entries), Action: action, Prompt: prompt})
}

// agent has the puppet run a script as a follow-up, and gives how the turn ended.
func agent(script string) v1alpha1.TurnStatus {
	GinkgoHelper()
	add(v1alpha1.ActionPrompt, "sh "+script)
	return lastTurn("job")
}

func lastTurn(thread string) v1alpha1.TurnStatus {
	GinkgoHelper()
	turns := ns.Settled(thread).Turns
	return turns[len(turns)-1]
}

func completed() OmegaMatcher { return HaveField("State", v1alpha1.TurnCompleted) }

// failed matches a turn whose message has all of the words.
func failed(reason string, words ...string) OmegaMatcher {
	matchers := []OmegaMatcher{HaveField("State", v1alpha1.TurnFailed), HaveField("Reason", reason)}
	for _, word := range words {
		matchers = append(matchers, HaveField("Message", ContainSubstring(word)))
	}
	return And(matchers...)
}

func notes(thread string) (messages []string) {
	GinkgoHelper()
	for _, note := range harness.Bodies[event.WorkspaceNote](ns.Timeline(thread), event.TypeWorkspaceNote) {
		messages = append(messages, note.Message)
	}
	return messages
}

func workspaceOf(thread string) string {
	GinkgoHelper()
	status := ns.Status(thread)
	return filepath.Join(ns.Volume(status.Claim), "workspaces", status.ThreadID)
}

// expire waits until a Thread has given up its volume.
func expire(thread string) {
	GinkgoHelper()
	ns.Patch(&v1alpha1.Thread{}, thread, "spec: {workspace: {expireAfter: 1ms}}")
	Eventually(ns.Status).WithArguments(thread).Should(HaveField("Claim", ""))
	ns.Patch(&v1alpha1.Thread{}, thread, "spec: {workspace: {expireAfter: null}}")
}

var background = context.Background()
