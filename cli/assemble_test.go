package cli_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/cli"
)

func runAssemble(file, stdin string) (stdout, stderr string, err error) {
	var out, errOut strings.Builder
	cmd := cli.NewCommand()
	cmd.SetArgs([]string{"assemble", file})
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	cmd.SetErr(&errOut)
	err = cmd.Execute()
	return out.String(), errOut.String(), err
}

// recordingSummary is a recording's expected.json.
type recordingSummary struct {
	Turns         []string       `json:"turns"`
	AgentMessages []string       `json:"agentMessages"`
	Items         map[string]int `json:"items"`
	Counts        struct {
		Events       int `json:"events"`
		Unhandled    int `json:"unhandled"`
		GrammarDrops int `json:"grammarDrops"`
	} `json:"upstream"`
}

func summarizeEvents(lines string) recordingSummary {
	wireType := map[string]string{event.ItemCommandExecution: "command", event.ItemToolCall: "tool", event.ItemContextCompaction: "compaction"}
	s := recordingSummary{Turns: []string{}, AgentMessages: []string{}, Items: map[string]int{}}
	message := map[string]int{}
	for line := range strings.Lines(lines) {
		var e event.Event
		Expect(json.Unmarshal([]byte(line), &e)).To(Succeed())
		s.Counts.Events++
		if _, seen := message[e.ItemID]; !seen && e.ItemType == event.ItemAgentMessage {
			message[e.ItemID] = len(s.AgentMessages)
			s.AgentMessages = append(s.AgentMessages, "")
		}
		switch {
		case e.Type == event.TypeUnhandled:
			s.Counts.Unhandled++
		case e.Type == event.TypeTurnCompleted:
			s.Turns = append(s.Turns, e.Status)
		case e.Type == event.TypeAgentMessageDelta:
			s.AgentMessages[message[e.ItemID]] += e.Delta
		case e.Type.CompletesItem():
			item, err := event.Decode[event.Item](e)
			Expect(err).NotTo(HaveOccurred())
			s.Items[cmp.Or(wireType[item.Type], item.Type)]++
			if item.Type == event.ItemAgentMessage {
				s.AgentMessages[message[e.ItemID]] = item.Text
			}
		}
	}
	return s
}

var _ = Describe("assemble", func() {
	const fixture = "testdata/tool-then-answer/bridge.ndjson"

	outside, _ := filepath.Glob("../../shared/recordings/*/bridge.ndjson")
	for _, file := range append(outside, fixture) {
		It("gives the expected events for "+filepath.Base(filepath.Dir(file)), func() {
			data, err := os.ReadFile(filepath.Join(filepath.Dir(file), "expected.json"))
			Expect(err).NotTo(HaveOccurred())
			var want recordingSummary
			Expect(json.Unmarshal(data, &want)).To(Succeed())
			stdout, stderr, err := runAssemble(file, "")
			Expect(err).NotTo(HaveOccurred())
			got := summarizeEvents(stdout)
			got.Counts.GrammarDrops = strings.Count(stderr, "dropped")
			Expect(got).To(Equal(want))
		})
	}

	It("reads a messy file from standard input like a clean one", func() {
		clean, _, err := runAssemble(fixture, "")
		Expect(err).NotTo(HaveOccurred())
		Expect(clean).To(ContainSubstring(`"providerThreadId":"session-1"`))
		data, err := os.ReadFile(fixture)
		Expect(err).NotTo(HaveOccurred())
		messy, stderr, err := runAssemble("-", "\uFEFF"+strings.ReplaceAll(strings.TrimSpace(string(data)), "\n", " \r\n\r\nnpm WARN\r\n\t"))
		Expect(err).NotTo(HaveOccurred())
		Expect(messy).To(Equal(clean))
		Expect(stderr).To(HavePrefix("line 3: skipped: not a JSON-RPC message\n"))
	})

	It("fails on a missing file, and on one with no message", func() {
		_, _, err := runAssemble("missing.ndjson", "")
		Expect(err).To(MatchError(os.ErrNotExist))
		_, _, err = runAssemble("-", "prose\n")
		Expect(err).To(MatchError(ContainSubstring("no JSON-RPC message")))
	})
})
