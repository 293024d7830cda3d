package agents

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/test/agents/roster"
	"bobbin.dev/bobbin/test/harness"
)

func readFile(path ...string) string {
	GinkgoHelper()
	content, err := os.ReadFile(filepath.Join(append([]string{roster.Root()}, path...)...))
	Expect(err).NotTo(HaveOccurred())
	return string(content)
}

var _ = Describe("The demo's sample", func() {
	It("has OpenCode fix the failing test", func() {
		roster.OpenCode.Install()
		ns := cluster.Namespace()
		model := roster.StartModel("scripted-model-key")
		git := harness.NewGitServer("")
		model.Scripts["cart is failing"] = readFile("hack/demo/script.txt")
		git.Repository("shop.git", map[string]string{"total.sh": readFile("hack/demo/repository/total.sh"), "test.sh": readFile("hack/demo/repository/test.sh")})
		ns.Create(ns.Artifacts["acp"].Object(ns.Name))
		ns.Kubectl(strings.NewReplacer(
			"https://model.example.com", model.URL,
			"https://git.example.com/shop.git", git.Git("shop.git", "rev-parse", "--absolute-git-dir"),
			"\n  maxPermissionMode:", fmt.Sprintf("\n  envVars: {HTTPS_PROXY: %q, NO_PROXY: 127.0.0.1}\n  maxPermissionMode:", model.URL),
		).Replace(readFile("config/samples/demo.yaml")), "apply", "-f", "-")

		status := ns.Ready("fix-test")
		Expect(status.LastMessage).To(HaveSuffix("the test passes."))
		Expect(status.Workspace.Files).To(Equal([]string{"total.sh"}))
		Expect(status.Usage.TotalTokens).To(BeEquivalentTo(5 * 110))
		Expect(harness.Bodies[event.Item](ns.Timeline("fix-test"), event.TypeItemCompleted)).To(HaveExactElements(
			And(HaveField("Command", "sh test.sh"), HaveField("Status", "failed"), HaveField("AggregatedOutput", HaveValue(HavePrefix("FAIL")))),
			HaveField("Type", event.ItemFileRead),
			HaveField("Changes", ConsistOf(HaveField("Diff", ContainSubstring("+  total=$((total + price * quantity))")))),
			And(HaveField("Command", "sh test.sh"), HaveField("AggregatedOutput", HaveValue(Equal("PASS\n")))),
			HaveField("Text", status.LastMessage),
		))
	})
})

var _ = Describe("A conversation with OpenCode, through plain kubectl", Ordered, func() {
	const gitToken = "real-git-token-7b20e6"
	var s *stage
	var git *harness.GitServer

	patch := func(kind, name, body string) {
		GinkgoHelper()
		s.Kubectl("", "patch", kind, name, "--type=merge", "--patch="+body)
	}
	add := func(fields string) {
		GinkgoHelper()
		s.turns++
		s.Kubectl("", "patch", "thread", "job", "--type=json", fmt.Sprintf(`--patch=[{op: add, path: /spec/turns/-, value: {name: k%d, %s}}]`, s.turns, fields))
	}
	prompt := func(text string) { add(fmt.Sprintf("prompt: %q", text)) }
	decide := func(decision string) {
		GinkgoHelper()
		patch("interaction", s.Asked("job").Name, fmt.Sprintf("spec: {response: {decision: %s, by: %q}}", decision, s.User))
	}

	BeforeAll(func() {
		s = newStage(roster.OpenCode)
		git = harness.NewGitServer(gitToken)
		url := git.Repository("team/shop.git", map[string]string{"README": "shop\n"})
		s.Secret("git", map[string]string{"token": gitToken})
		s.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "ca"}, Data: map[string]string{"ca.crt": git.CA()}})
		s.provider.Spec.Network.CABundle = new(keyRef("ca", "ca.crt"))
		s.provider.Spec.Credentials = append(s.provider.Spec.Credentials, v1alpha1.Credential{
			Name: "git", URL: git.URL + "/team", SecretKeyRef: keyRef("git", "token"),
			Git: &v1alpha1.GitCredential{PushBranches: []string{"agents/*"}},
		})
		s.provider.Spec.Repositories = nil
		s.createProvider()
		s.Thread("job", "opencode", fmt.Sprintf("{permissionMode: accept-edits, workspace: {git: {url: %q}, push: {branch: agents/job}}}", url),
			"[[write made.txt|by the agent]][[say written]]")
	})

	It("edits unasked, and the work is pushed", func() {
		Expect(s.Ready("job").LastMessage).To(Equal("written"))
		Expect(s.Interactions()).To(BeEmpty())
		Expect(git.Git("team/shop.git", "show", "agents/job:made.txt")).To(Equal("by the agent"))
	})

	It("runs the command that is approved, and not the one that is denied", func() {
		prompt("[[run touch approved]][[run touch denied]]")
		Expect(s.Asked("job").Spec.Request.Summary).To(ContainSubstring("touch approved"))
		decide("allow_once")
		Expect(s.Asked("job").Spec.Request.Summary).To(ContainSubstring("touch denied"))
		decide("deny")
		Expect(s.Ready("job").Workspace.Files).To(ConsistOf("approved", "made.txt"))
	})

	It("reaches the model and the git server, and can find neither's secret", func() {
		// What it sees goes to a file, since the timeline would mask a secret.
		prompt(`[[run env >"$HOME/env"; cat /proc/$PPID/environ >>"$HOME/env"; git config --list >>"$HOME/env"; git ls-remote origin main]]`)
		decide("allow_once")
		status := s.Ready("job")
		Expect(status.LastMessage).To(ContainSubstring("refs/heads/main"))
		volume := s.Volume(status.Claim)
		Expect(os.ReadFile(filepath.Join(volume, "home", "env"))).To(ContainSubstring("ANTHROPIC_API_KEY="))
		Expect(filepath.WalkDir(volume+"/", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				content, _ := os.ReadFile(path)
				Expect(bytes.Contains(content, []byte(modelKey)) || bytes.Contains(content, []byte(gitToken))).To(BeFalse(), "%s has a secret", path)
			}
			return nil
		})).To(Succeed())
	})

	It("is steered", func() {
		s.streaming("job", 30)
		add(`action: Steer, prompt: "[[say steered]]"`)
		Expect(s.Ready("job").LastMessage).To(Equal("steered"))
		accepted := s.Timeline("job")
		accepted = slices.DeleteFunc(accepted, func(e event.Event) bool { return e.Type != event.TypeInputAccepted })
		Expect(accepted[len(accepted)-1].TurnID).To(Equal(accepted[len(accepted)-2].TurnID))
	})

	It("is interrupted", func() {
		name := s.streaming("job", 3000)
		add("action: Interrupt")
		Expect(harness.Turns(s.Settled("job"))).To(ContainElement(HavePrefix(name + " Interrupted")))
	})

	It("is suspended, and resumes with its history, of which nothing is stored twice", func() {
		patch("thread", "job", "spec: {suspend: true}")
		prompt("[[history]]")
		s.Reason("job", "Suspended")
		before := harness.Messages(s.Timeline("job"))
		patch("thread", "job", "spec: {suspend: false}")
		Expect(s.Ready("job").LastMessage).To(HavePrefix("History: (write made.txt|by the agent)"))
		Expect(harness.Messages(s.Timeline("job"))).To(HaveLen(len(before) + 1))
	})

	It("is forked onto another volume, where it works on its own files", func() {
		s.Kubectl(`
apiVersion: bobbin.dev/v1alpha1
kind: Thread
metadata: {name: fork}
spec:
  providerRef: {name: opencode}
  forkFrom: {threadRef: {name: job}}
  permissionMode: auto
  turns: [{name: one, prompt: "[[run cp made.txt copy.txt]][[history]]"}]`, "apply", "-f", "-")
		status := s.Ready("fork")
		Expect(status.LastMessage).To(ContainSubstring("(say steered)"))
		Expect(status.Claim).NotTo(Equal(s.Status("job").Claim))
		Expect(s.file("fork", "copy.txt")).To(BeAnExistingFile())
		Expect(s.file("job", "copy.txt")).NotTo(BeAnExistingFile())
	})
})
