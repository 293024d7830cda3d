// Package cli tests bin/kubectl-bobbin and the timeline API, on the dev cluster.
package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"k8s.io/apimachinery/pkg/runtime"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/hack/devcluster"
	"bobbin.dev/bobbin/test/harness"
)

var (
	cluster *harness.Cluster
	ns      *harness.Namespace
)

func TestCLI(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "CLI")
}

var _ = BeforeSuite(func() { cluster = harness.Start(devcluster.Options{}) })

var _ = BeforeEach(func() { ns = cluster.Namespace() })

func command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(cluster.Root, "bin", "kubectl-bobbin"), append([]string{"--namespace=" + ns.Name}, args...)...)
	cmd.Env = []string{"KUBECONFIG=" + cluster.Kubeconfig, "HOME=" + GinkgoT().TempDir()}
	return cmd
}

// launch starts a command that ends with the spec, if not before.
func launch(cmd *exec.Cmd) *gexec.Session {
	GinkgoHelper()
	session, err := gexec.Start(cmd, nil, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait() })
	return session
}

func start(args ...string) *gexec.Session { return launch(command(args...)) }

func startWith(stdin string, args ...string) *gexec.Session {
	cmd := command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	return launch(cmd)
}

// output waits for success, and gives the standard output.
func output(session *gexec.Session) string {
	GinkgoHelper()
	Expect(session.Wait()).To(gexec.Exit(0))
	return string(session.Out.Contents())
}

func bobbin(args ...string) string {
	GinkgoHelper()
	return output(start(args...))
}

// refused gives the standard error of a command that must exit with a code.
func refused(code int, args ...string) string {
	GinkgoHelper()
	session := start(args...).Wait()
	Expect(session).To(gexec.Exit(code))
	return string(session.Err.Contents())
}

func decode[T any](text string) (value T) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(text), &value)).To(Succeed(), text)
	return value
}

// parseEvents reads the whole lines, which must be numbered from first with no gap or repeat.
func parseEvents(lines string, first int64) (events []event.Event) {
	GinkgoHelper()
	for line := range strings.Lines(lines[:strings.LastIndex(lines, "\n")+1]) {
		e := decode[event.Event](line)
		if e.Sequence != first+int64(len(events)) {
			Fail("out of sequence: " + line)
		}
		events = append(events, e)
	}
	return events
}

func tempFile(name, content string) string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), name)
	Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

// everyKindProvider makes a puppet whose artifact declares what timelinetest.EveryKind uses.
func everyKindProvider(spec string) {
	GinkgoHelper()
	artifact := ns.Artifacts["puppet"].Object(ns.Name)
	anything := &runtime.RawExtension{Raw: []byte(`{"type":"object"}`)}
	artifact.Spec.ExtensionKinds = map[string]v1alpha1.ExtensionKind{"receipt": {Item: anything}, "goal": {State: anything}}
	artifact.Spec.Icons = map[string]string{"receipt": receiptIcon}
	ns.Create(artifact)
	ns.ProviderOf("puppet", "puppet", spec)
}

// orders has the puppet send a recording's deltas within its own turn.
func orders(recording []byte) (prompt string) {
	for line := range strings.Lines(string(recording)) {
		_, delta, _ := strings.Cut(strings.TrimSuffix(line, "]}}\n"), `"deltas":[`)
		if !strings.Contains(delta, `"kind":"turn.`) {
			prompt += "delta " + delta + "\n"
		}
	}
	return prompt
}

const question = `ask {"kind":"user_question","questions":[{"id":"db","prompt":"Which database?","multiSelect":false,"allowFreeText":true,` +
	`"options":[{"value":"pg","label":"Postgres","description":"What production runs"},{"value":"lite","label":"SQLite"}]}]}`
