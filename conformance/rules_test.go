package conformance_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/conformance"
	"bobbin.dev/bobbin/protocol"
)

func withFault(fault string) conformance.Config {
	options, err := protocol.NewOptions(protocol.PermissionAcceptEdits, protocol.EscalationAsk)
	Expect(err).NotTo(HaveOccurred())
	return conformance.Config{
		Command: []string{"testdata/host.mjs"}, Node: true, Env: []string{"FAULT=" + fault, "PATH=" + os.Getenv("PATH")},
		Options: options, Wait: time.Minute, Prompt: "hello", PluginID: "acme", Icons: []string{"rocket"},
	}
}

// fixture gives a bridge what only some rules need.
type fixture func(*conformance.Config)

var (
	holding  fixture = func(c *conformance.Config) { c.HoldPrompt = new("hold") }
	noWork   fixture = func(c *conformance.Config) { c.NoWorkPrompt = new("") }
	recorded fixture = func(c *conformance.Config) { c.Recordings = []string{"testdata/one.ndjson"} }
	// impatient is for the faults that only a timeout shows.
	impatient fixture = func(c *conformance.Config) { c.Wait = 1500 * time.Millisecond }
)

func check(cfg conformance.Config, fixtures ...fixture) conformance.Report {
	GinkgoHelper()
	for _, add := range fixtures {
		add(&cfg)
	}
	report, err := conformance.Check(context.Background(), cfg)
	Expect(err).NotTo(HaveOccurred())
	return report
}

func broken(report conformance.Report) (causes []string) {
	for _, result := range report.Results {
		if result.Status == conformance.Broken {
			causes = append(causes, result.Rule+": "+result.Cause)
		}
	}
	return causes
}

// faults gives, for each fault of testdata/host.mjs, all the rules that it breaks and the first's cause.
var faults = []struct {
	name, rules, cause string
	fixtures           []fixture
}{
	{"version-1", "handshake/initialize", "protocol version 1", nil},
	{"grammar-2", "handshake/initialize", "grammar versions 2 to 2", nil},
	{"wrong-code", "rpc/unknown-method", "must be -32601", nil},
	{"lax-params", "rpc/invalid-params", "must be refused with -32602", nil},
	{"dies-of-garbage", "rpc/non-json-ignored", "exit status 3", nil},
	{"answers-responses", "rpc/response-not-request", "replied", nil},
	{"skills-missing", "skills/configure-declared", "no skills", nil},
	{"commands-undeclared", "commands/list-declared", "not declared", nil},
	{"start-anonymous", "session/start-identity", "no providerThreadId", nil},
	{"resume-anonymous", "session/resume-identity", "no providerThreadId", nil},
	{"fork-anonymous", "session/fork-identity", "no providerThreadId", nil},
	{"start-unannounced", "session/start-identity-announced", "thread/identity", []fixture{impatient}},
	{"fork-unannounced", "session/fork-identity-announced", "thread/identity", []fixture{impatient}},
	{"turn-fails", "turn/lifecycle", "no model", nil},
	{"missing-field", "events/schema-valid", "item", nil},
	{"empty-name", "events/schema-valid", "thread.name: name", nil},
	{"unknown-status", "events/schema-valid", "status", nil},
	{"output-first", "item/opens-before-delta", "not open", nil},
	{"foreign-icon", "presentation/icon-namespaced-declared", "other/rocket", nil},
	{"undeclared-icon", "presentation/icon-namespaced-declared", "acme/comet", nil},
	{"release-interrupts", "stop/release-not-interrupted", "interrupted a turn", nil},
	{"repeats-turn", "session/resume-id-uniqueness", `turn id "same"`, nil},
	{"repeats-item", "session/resume-id-uniqueness", `item id "same"`, nil},
	{"no-work-hangs", "turn/settles-without-activity", "the turn to start", []fixture{noWork, impatient}},
	{"archived-unhinted", "recovery/session-archived", "no sessionArchived hint", nil},
	{"archived-forever", "recovery/session-archived", "after thread/unarchive", nil},
	{"one-at-a-time", "session/threads-independent", "busy", []fixture{holding}},
	{"preempts", "session/threads-independent", "ended as interrupted", []fixture{holding}},
	{"settles-late", "stop/interrupt-settles-before-result", "still open", []fixture{holding}},
	{"replay-stalls", "recorded/one/replays recorded/one/turn-lifecycle", "the turn to complete", []fixture{recorded, impatient}},
	{"replay-invalid", "recorded/one/events-schema-valid", "usage", []fixture{recorded}},
	{"replay-ungrammatical", "recorded/one/grammar", "turn/known", []fixture{recorded}},
	{"replay-twice", "recorded/one/turn-lifecycle", "1 recorded, 2 started", []fixture{recorded}},
	{"replay-refused", "recorded/one/replays recorded/one/turn-lifecycle recorded/one/not-empty", "refused", []fixture{recorded}},
}

var _ = Describe("Check", func() {
	It("passes a sound bridge on every rule, and each rule has a fault that breaks it", func() {
		report := check(withFault(""), holding, noWork, recorded)
		Expect(report.Results).To(HaveEach(HaveField("Status", conformance.Passed)))
		var tripped []string
		for _, fault := range faults {
			tripped = append(tripped, strings.Fields(fault.rules)...)
		}
		slices.Sort(tripped)
		Expect(report.Rules(conformance.Passed)).To(ConsistOf(slices.Compact(tripped)))
	})

	for _, fault := range faults {
		It("finds the fault "+fault.name, func() {
			report := check(withFault(fault.name), fault.fixtures...)
			Expect(report.Rules(conformance.Broken)).To(Equal(strings.Fields(fault.rules)), "%q", broken(report))
			Expect(broken(report)[0]).To(ContainSubstring(fault.cause))
		})
	}

	It("denies approvals unless it is told to allow them", func() {
		cfg := withFault("")
		cfg.Prompt = "ask"
		Expect(broken(check(cfg))).To(ConsistOf("turn/lifecycle: the turn ended as failed: deny"))
		cfg.Approve = true
		Expect(broken(check(cfg))).To(BeEmpty())
	})

	It("leaves no process or folder behind, also when it is cancelled", func() {
		list := filepath.Join(GinkgoT().TempDir(), "list")
		paths := func() []string {
			text, _ := os.ReadFile(list)
			return strings.Fields(string(text))
		}
		cfg := withFault("lingers")
		cfg.Env = append(cfg.Env, "PIDS="+list)
		cfg.Prompt = "hold"
		ctx, cancel := context.WithCancel(context.Background())
		go func() {
			defer GinkgoRecover()
			defer cancel()
			Eventually(paths, time.Minute).Should(And(HaveLen(4), HaveEach(BeADirectory())))
		}()
		_, err := conformance.Check(ctx, cfg)
		Expect(err).To(MatchError(context.Canceled))
		Expect(paths()).To(HaveEach(Not(BeAnExistingFile())))
	})
})
