package agent_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
	"bobbin.dev/bobbin/protocol/kit/kittest"
)

func TestAgent(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Agent kit")
}

// shell is a dialect whose agent is sh. A prompt is a command, and the line "end" ends the turn.
type shell struct {
	*agent.Thread
	child *agent.Child
}

func (s *shell) Prompt(_ context.Context, p agent.Prompt, _ protocol.Options) error {
	return s.child.Send(p.Text)
}
func (s *shell) Steer(context.Context, agent.Prompt) error {
	s.End(protocol.StatusCompleted, "") // The turn ends just as the steer is taken.
	return nil
}
func (s *shell) Compact(context.Context) error { return nil }
func (s *shell) Interrupt(context.Context) error {
	s.End(protocol.StatusCompleted, "")
	return nil
}

var _ = Describe("A host", func() {
	var (
		runtime *kittest.Runtime
		opened  *shell
		dir     string
	)
	start := func() protocol.Ref {
		ref, err := runtime.Start("t", dir)
		Expect(err).NotTo(HaveOccurred())
		return ref
	}
	said := func() (text string) {
		deltas, _ := runtime.Deltas("t", protocol.KindTextDelta)
		for _, d := range deltas {
			text += d.Text
		}
		return text
	}
	ends := func() ([]protocol.Delta, error) { return runtime.Deltas("t", protocol.KindTurnBoundary) }

	BeforeEach(func() {
		SetDefaultEventuallyTimeout(time.Minute)
		dir = GinkgoT().TempDir()
		GinkgoT().Setenv("BOBBIN_DATA_DIR", dir)
		runtime = kittest.Connect(agent.NewHost(agent.Dialect{
			Program: agent.Program{Name: "Shell", Command: "sh", Package: "shell", MinimumVersion: "2.0.0"}.Configured,
			Open: func(_ context.Context, t *agent.Thread, _ agent.Source) (_ agent.Conversation, err error) {
				s := &shell{Thread: t}
				t.ID = "id"
				t.Restorable = true
				opened = s
				s.child, err = t.Start("-c", `while read -r line; do line=${line#?}; eval "${line%?}"; done`)
				if err != nil {
					return nil, err
				}
				s.child.Listen(func(line []byte) {
					if string(line) == "end" {
						t.End(protocol.StatusCompleted, "")
					}
					t.Say(protocol.ChannelAgentMessage, string(line))
				})
				return s, nil
			},
		}).Bridge)
		DeferCleanup(runtime.Close)
	})

	It("gives the child the thread's variables, and none of the bridge's own", func() {
		runtime.Options.EnvVars = map[string]string{"COLOUR": "red"}
		runtime.Options.ProviderOptions = map[string]jsontext.Value{"env": jsontext.Value(`{"COLOUR": "blue", "SIZE": "big"}`)}
		Expect(runtime.Prompt(start(), "echo $COLOUR $SIZE $BOBBIN_DATA_DIR.; echo end")).Error().NotTo(HaveOccurred())
		Eventually(said).Should(Equal("red big ."))
	})

	It("passes on all that a dying child wrote, although a descendant holds its output open", func() {
		Expect(runtime.Prompt(start(), "setsid sleep 3 & seq 20000; echo sorry >&2; exit 7")).Error().NotTo(HaveOccurred())
		Eventually(ends).Should(ConsistOf(HaveField("Error.Message", "Shell: the agent exited (exit status 7)\nsorry")))
		Expect(said()).To(HaveSuffix("1999920000"))
	})

	It("ends a command in a session of its own, and calls the turn interrupted whatever the agent says", func() {
		ref := start()
		Expect(runtime.Prompt(ref, "setsid sh -c 'echo $$; exec sleep 100' &")).Error().NotTo(HaveOccurred())
		Eventually(said).ShouldNot(BeEmpty())
		Expect(runtime.Stop(ref, "turn")).To(Succeed())
		Expect(ends()).To(ConsistOf(HaveField("Status", protocol.StatusInterrupted)))
		Eventually(func() bool {
			stat, err := os.ReadFile("/proc/" + said() + "/stat")
			return err != nil || bytes.Contains(stat, []byte(") Z "))
		}).Should(BeTrue())
	})

	It("accepts a steer inside the turn that took it", func() {
		ref := start()
		Expect(runtime.Prompt(ref, "true")).Error().NotTo(HaveOccurred())
		id, err := runtime.Steer(ref, "turn", "more")
		Expect(err).NotTo(HaveOccurred())
		Expect(runtime.Deltas("t", protocol.KindInputAccepted, protocol.KindTurnBoundary)).To(HaveExactElements(
			HaveField("Kind", protocol.KindInputAccepted), HaveField("ClientRequestID", id), HaveField("Kind", protocol.KindTurnBoundary)))
	})

	It("starts a session's cost from nothing, although the agent counts on", func() {
		ref := start()
		opened.SetLifetimeCost(protocol.Cost{Amount: 2, Currency: "USD"})
		Expect(runtime.Resume(ref, dir)).Error().NotTo(HaveOccurred())
		opened.SetLifetimeCost(protocol.Cost{Amount: 3, Currency: "USD"})
		opened.ContextWindow(1, 2)
		Eventually(runtime.Deltas).WithArguments("t", protocol.KindContextWindow).Should(ConsistOf(HaveField("Cost.Amount", 1.0)))
	})

	It("serves tools only to the session that has their token", func() {
		start()
		url, _, err := opened.ServeTools()
		Expect(err).NotTo(HaveOccurred())
		response, err := http.Post(url, "application/json", strings.NewReader("{}"))
		Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		Expect(response).To(HaveHTTPStatus(http.StatusForbidden))
	})

	It("reads no guidance and no old text through a link out of the workspace", func() {
		outside := filepath.Join(GinkgoT().TempDir(), "private")
		Expect(os.WriteFile(outside, []byte("private"), 0o600)).To(Succeed())
		Expect(os.Symlink(outside, filepath.Join(dir, "AGENTS.md"))).To(Succeed())
		start()
		Expect(opened.Instructions("AGENTS.md")).To(BeEmpty())
		Expect(opened.Write("AGENTS.md", "new").OldText).To(HaveValue(Equal("(all 7 bytes of the file, which are not shown)\n")))
		Expect(agent.Within(dir, filepath.Join(dir, "AGENTS.md"))).To(BeFalse())
	})

	Describe("with guidance in its workspace", func() {
		claudes := agent.Guidance{Files: []string{"CLAUDE.md"}, More: []string{".claude/rules/**/*.md"}, Nested: true}
		read := func(g agent.Guidance, files map[string]string) (text, warnings string) {
			for name, content := range files {
				Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755)).To(Succeed())
				Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
			}
			ref := start()
			text = opened.ReadGuidance(g)
			Expect(runtime.Stop(ref, "")).To(Succeed())
			deltas, _ := runtime.Deltas("t", protocol.KindProviderWarning)
			for _, d := range deltas {
				warnings += d.Details
			}
			return text, warnings
		}

		It("follows imports from each file's own folder, once, and not in code", func() {
			text, warnings := read(claudes, map[string]string{
				"CLAUDE.md":        "\ufeff@AGENTS.md\r\nAsk @alice about @types/node, `@quoted.md` or\r\n```\r\n@quoted.md\r\n```\r\n",
				"AGENTS.md":        "First. See @docs/my\\ style.md, and @CLAUDE.md.",
				"docs/my style.md": "Second. @more.txt", "docs/more.txt": "\xff\xfeT\x00h\x00i\x00r\x00d\x00", "quoted.md": "Never.",
			})
			Expect(text).To(And(ContainSubstring("Second."), ContainSubstring("Third"), Not(ContainSubstring("Never.")), Not(ContainSubstring("\ufeff"))))
			Expect(strings.Count(text, "First.")).To(Equal(1))
			Expect(warnings).To(BeEmpty())
		})

		It("says where a rule or a subfolder's file applies, and only names those that do not fit", func() {
			text, _ := read(claudes, map[string]string{
				".claude/rules/a/b.md": "---\npaths:\n  - web/**\n---\nScoped.", "api/CLAUDE.md": "Small.", "web/CLAUDE.md": strings.Repeat("Large.", 9000),
				"node_modules/x/CLAUDE.md": "Never.",
			})
			Expect(text).To(And(
				ContainSubstring("b.md says, for files that match its paths"), ContainSubstring("for work under api/:\n\nSmall."),
				ContainSubstring("Read the repository's web/CLAUDE.md before"), Not(ContainSubstring("Large.")), Not(ContainSubstring("Never."))))
		})

		It("gives another agent's file to one that has none of its own", func() {
			text, _ := read(agent.Guidance{Files: []string{"GEMINI.md"}}, map[string]string{"AGENTS.md": "Shared.", "CLAUDE.md": "Never."})
			Expect(text).To(And(ContainSubstring("Shared."), Not(ContainSubstring("Never."))))
		})

		It("names all that it leaves out", func() {
			outside := filepath.Join(GinkgoT().TempDir(), "private")
			Expect(os.WriteFile(outside, []byte("Never."), 0o600)).To(Succeed())
			text, warnings := read(agent.Guidance{More: []string{"https://example.com/rules.md", "big.md"}}, map[string]string{
				"AGENTS.md": "@gone.md @" + outside, "big.md": strings.Repeat("x", 300<<10),
			})
			Expect(warnings).To(And(ContainSubstring("gone.md"), ContainSubstring(outside), ContainSubstring("https://"), ContainSubstring("big.md is cut")))
			Expect(text).To(And(HaveSuffix("(Read big.md for the rest.)"), Not(ContainSubstring("Never."))))
		})
	})

	DescribeTable("reports on the installed program", func(version, status string, installable bool) {
		path := filepath.Join(dir, "agent")
		if version != "" {
			Expect(os.WriteFile(path, fmt.Appendf(nil, "#!/bin/sh\necho agent %s\n", version), 0o700)).To(Succeed())
		}
		params := protocol.MaintenanceParams{ProviderID: "p", ProviderOptions: map[string]jsontext.Value{"command": jsontext.Value(strconv.Quote(path))}}
		var health protocol.HealthResult
		Expect(runtime.Request(protocol.MethodProviderHealth, params, &health)).To(Succeed())
		Expect(health.Health).To(And(HaveField("Status", status), HaveField("InstalledVersion", BeEquivalentTo(version))))
		var run protocol.InstallationRunResult
		Expect(runtime.Request(protocol.MethodInstallationRun, protocol.InstallationRunParams{MaintenanceParams: params, Action: "install"}, &run)).To(Succeed())
		Expect(run.Available).To(Equal(installable))
	},
		Entry("missing", "", protocol.HealthNotInstalled, true),
		Entry("too old", "1.10.0", protocol.HealthUnsupportedVersion, false),
		Entry("new enough", "10.0.0", protocol.HealthReady, false),
	)

	It("names an option of the wrong type", func() {
		runtime.Options.ProviderOptions = map[string]jsontext.Value{"args": jsontext.Value(`"--fast"`)}
		Expect(runtime.Start("t", dir)).Error().To(MatchError("the bridge option args must be a list of strings"))
	})
})
