//go:build e2e

package conformance_test

import (
	"context"
	"os/exec"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/conformance"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/test/agents/roster"
)

var _ = DescribeTable("A bridge with its real agent keeps every rule", func(bridge string, agent roster.Agent) {
	const key = "dummy-key"
	node, err := exec.LookPath("node")
	Expect(err).NotTo(HaveOccurred())
	launchers := agent.Install()
	Expect(filepath.Join(launchers, agent.Name)).To(BeAnExistingFile())
	home := GinkgoT().TempDir()
	roster.WriteFiles(home, agent.Home)

	spec := agent.Provider(roster.StartModel(key)).Spec
	options, err := protocol.NewOptions(protocol.PermissionAcceptEdits, protocol.EscalationAsk)
	Expect(err).NotTo(HaveOccurred())
	options.Model = spec.DefaultModel
	options.EnvVars = spec.EnvVars
	options.EnvVars[spec.Credentials[0].URLVar] = spec.Credentials[0].URL
	options.EnvVars[spec.Credentials[0].KeyVar] = key
	if spec.BridgeOptions != nil {
		Expect(protocol.Unmarshal(spec.BridgeOptions.Raw, &options.ProviderOptions)).To(Succeed())
	}
	env := []string{"PATH=" + launchers + ":" + filepath.Dir(node) + ":/usr/bin:/bin", "HOME=" + home, "TMPDIR=" + GinkgoT().TempDir()}
	// An agent that is started outside a session stays offline too.
	for name, value := range options.EnvVars {
		env = append(env, name+"="+value)
	}

	report, err := conformance.Check(context.Background(), conformance.Config{
		Command: []string{buildBridge(bridge)}, Env: env, Stderr: GinkgoWriter, Options: options, Wait: time.Minute,
		Prompt: "[[say ok]]", HoldPrompt: new("[[slow 300]]"), NoWorkPrompt: new(""), PluginID: bridge,
	})
	Expect(err).NotTo(HaveOccurred())
	Expect(report.Results).NotTo(ContainElement(HaveField("Status", conformance.Broken)))
	Expect(report.Rules(conformance.NotApplicable)).To(HaveEach(BeElementOf("recovery/session-archived", "recorded/*")))
},
	Entry("acp", "acp", roster.OpenCode),
	Entry("codex", "codex", roster.Codex),
	Entry("claude", "claude", roster.Claude),
	Entry("pi", "pi", roster.Pi),
)
