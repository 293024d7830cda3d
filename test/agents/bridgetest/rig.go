// Package bridgetest puts a bridge and its real agent through the roster's scenarios, with no cluster.
package bridgetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2" //nolint:staticcheck // It is a suite.
	. "github.com/onsi/gomega"    //nolint:staticcheck // It is a suite.

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
	"bobbin.dev/bobbin/protocol/kit/kittest"
	"bobbin.dev/bobbin/test/agents/roster"
)

const key = "dummy-key"

// Rig is a bridge in this process, with a fresh home and an otherwise empty environment.
type Rig struct {
	*kittest.Runtime
	Agent roster.Agent
	Model roster.Model
	// Dir holds home/, data/, skills/ and a workspace for each thread.
	Dir string

	threads  int
	answered int
}

var environment = os.Environ()

func setEnvironment(variables ...string) {
	os.Clearenv()
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		os.Setenv(name, value)
	}
}

// NewRig serves the bridge, with this PATH, until the calling node ends.
func NewRig(bridge *kit.Bridge, path string) *Rig {
	GinkgoHelper()
	SetDefaultEventuallyTimeout(time.Minute)
	r := &Rig{Dir: GinkgoT().TempDir()}
	roster.WriteFiles(r.Dir, map[string]string{"home/.keep": "", "tmp/.keep": "", "skills/knit/SKILL.md": "Cast on first."})
	setEnvironment("PATH="+path, "HOME="+r.Dir+"/home", "TMPDIR="+r.Dir+"/tmp", "BOBBIN_DATA_DIR="+r.Dir+"/data")
	DeferCleanup(func() { setEnvironment(environment...) })
	r.Runtime = kittest.Connect(bridge)
	DeferCleanup(r.Close)
	return r
}

// NewAgentRig is a Rig with the checkout's own copy of a real agent, set up as its sample is.
func NewAgentRig(a roster.Agent, bridge *kit.Bridge) *Rig {
	GinkgoHelper()
	node, err := exec.LookPath("node")
	Expect(err).NotTo(HaveOccurred())
	launchers := a.Install()
	Expect(filepath.Join(launchers, a.Name)).To(BeAnExistingFile())
	model := roster.StartModel(key)
	r := NewRig(bridge, launchers+":"+filepath.Dir(node)+":/usr/bin:/bin")
	r.Agent = a
	r.Model = model
	roster.WriteFiles(filepath.Join(r.Dir, "home"), a.Home)
	spec := a.Provider(r.Model).Spec
	r.Options.Model = spec.DefaultModel
	r.Options.EnvVars = spec.EnvVars
	r.Options.Instructions = "Mind the gap."
	r.Options.EnvVars[spec.Credentials[0].URLVar] = spec.Credentials[0].URL
	r.Options.EnvVars[spec.Credentials[0].KeyVar] = key
	if spec.BridgeOptions != nil {
		Expect(protocol.Unmarshal(spec.BridgeOptions.Raw, &r.Options.ProviderOptions)).To(Succeed())
	}
	skills := protocol.SkillRoot{ID: "team", Path: r.Dir + "/skills", Skills: []protocol.Skill{{Name: "knit", Description: "Knitting socks"}}}
	Expect(r.Request(protocol.MethodSkillsConfigure, protocol.SkillsConfigureParams{Roots: []protocol.SkillRoot{skills}}, nil)).To(Succeed())
	return r
}

// Thread is one of a Rig's sessions.
type Thread struct {
	rig *Rig
	protocol.Ref
	Cwd  string
	seen int
}

// NewThread makes a thread's workspace, and no session yet.
func (r *Rig) NewThread(files map[string]string) *Thread {
	r.threads++
	t := &Thread{rig: r, Ref: protocol.Ref{ThreadID: "t" + strconv.Itoa(r.threads)}}
	t.Cwd = filepath.Join(r.Dir, t.ThreadID)
	Expect(exec.Command("git", "init", "--quiet", t.Cwd).Run()).To(Succeed())
	roster.WriteFiles(t.Cwd, files)
	return t
}

func (t *Thread) build() protocol.Build {
	return protocol.Build{
		ThreadID: t.ThreadID, Cwd: t.Cwd, Options: t.rig.Options, InstructionMode: protocol.InstructionsAppend,
		DynamicTools: []protocol.Tool{{
			Name: "desk_lookup", Description: "Looks up a ticket.",
			InputSchema: jsontext.Value(`{"type":"object","properties":{"id":{"type":"string"}}}`),
		}},
	}
}

func (t *Thread) construct(method string, params any) error {
	var identity protocol.Identity
	err := t.rig.Request(method, params, &identity)
	t.ProviderThreadID = identity.ProviderThreadID
	return err
}

// Start builds a new session.
func (t *Thread) Start() *Thread {
	GinkgoHelper()
	Expect(t.construct(protocol.MethodThreadStart, protocol.ThreadStartParams{Build: t.build()})).To(Succeed())
	return t
}

// Resume restores a session.
func (t *Thread) Resume() error {
	return t.construct(protocol.MethodThreadResume, protocol.ThreadResumeParams{Build: t.build(), ProviderThreadID: t.ProviderThreadID})
}

// ForkOf builds a session from another's history.
func (t *Thread) ForkOf(source *Thread, checkpoint string) error {
	return t.construct(protocol.MethodThreadFork,
		protocol.ThreadForkParams{Build: t.build(), SourceProviderThreadID: source.ProviderThreadID, SourceProviderCheckpointID: checkpoint})
}

// Release ends an idle session.
func (t *Thread) Release() {
	GinkgoHelper()
	Expect(t.rig.Stop(t.Ref, "")).To(Succeed())
}

// Send starts a turn.
func (t *Thread) Send(input []protocol.Input) {
	GinkgoHelper()
	params := protocol.TurnStartParams{Ref: t.Ref, Input: input, ClientRequestID: protocol.ClientRequestID(uint64(t.seen)), Options: t.rig.Options}
	Expect(t.rig.Request(protocol.MethodTurnStart, params, nil)).To(Succeed())
}

// Run is a whole turn. Each decision answers one approval, in order.
func (t *Thread) Run(prompt string, decisions ...string) Turn {
	GinkgoHelper()
	t.Send(protocol.TextInput(prompt))
	return t.Finish(decisions...)
}

// Unseen gives the deltas since the last finished turn.
func (t *Thread) Unseen() []protocol.Delta {
	GinkgoHelper()
	deltas, err := t.rig.Deltas(t.ThreadID)
	Expect(err).NotTo(HaveOccurred())
	return deltas[t.seen:]
}

// Finish waits for the turn's end. It answers questions with their last option, and tool calls with
// "ticket is open". An approval beyond the decisions fails the spec.
func (t *Thread) Finish(decisions ...string) (turn Turn) {
	GinkgoHelper()
	calls := len(t.rig.Messages(protocol.MethodToolCall))
	Eventually(func() *protocol.Delta {
		for _, m := range t.rig.Messages(protocol.MethodToolCall)[calls:] {
			calls++
			Expect(t.rig.Answer(m, protocol.TextToolResult(true, "ticket is open"))).To(Succeed())
		}
		for _, m := range t.rig.Messages(protocol.MethodInteractionRequest)[t.rig.answered:] {
			t.rig.answered++
			var params protocol.InteractionParams
			Expect(protocol.DecodeParams(m.Params, &params)).To(Succeed())
			turn.Asked = append(turn.Asked, params.Payload)
			Expect(t.rig.Answer(m, resolve(params.Payload, &decisions))).To(Succeed())
		}
		turn.Deltas = t.Unseen()
		return turn.Boundary()
	}).ShouldNot(BeNil(), func() string { return "the turn did not end:\n" + turn.String() })
	t.seen += len(turn.Deltas)
	GinkgoWriter.Print(turn)
	return turn
}

func resolve(asked protocol.InteractionPayload, decisions *[]string) protocol.Resolution {
	GinkgoHelper()
	if asked.Kind == protocol.InteractionQuestion {
		q := asked.Questions[0]
		resolution, err := asked.AnswerQuestions(map[string]protocol.Answer{q.ID: {Selected: []string{q.Options[len(q.Options)-1].Value}}})
		Expect(err).NotTo(HaveOccurred())
		return resolution
	}
	Expect(*decisions).NotTo(BeEmpty(), "an approval that was not expected: %+v", *asked.Subject)
	resolution, err := asked.Decide((*decisions)[0])
	Expect(err).NotTo(HaveOccurred())
	*decisions = (*decisions)[1:]
	return resolution
}
