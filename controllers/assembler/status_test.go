package assembler

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/session"
)

func TestAssembler(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Assembler controller")
}

// fullest has the text in every place where an agent's can stand, as long as the machine lets it be.
func fullest(unit string, transcript bool) sighting {
	text := func(limit int) string { return conversation.Clip(strings.Repeat(unit, limit), limit) }
	s := sighting{transcript: transcript}
	report := &s.Report
	report.Settled, report.Trouble = true, conversation.Problem{Reason: "AgentFailed", Message: text(2000)}
	report.Summary = session.Summary{LastMessage: text(session.MaxLastMessage)}
	report.Summary.Title = text(120)
	report.Summary.Workspace = &event.Workspace{}
	for range 20 {
		report.Turns = append(report.Turns, conversation.Turn{
			Name: strings.Repeat("n", 63), Digest: strings.Repeat("d", 71), StartedAt: time.Now(), EndedAt: time.Now(), Usage: conversation.Usage{InputTokens: 1e15},
			Outcome: conversation.Outcome{State: conversation.Failed, Problem: report.Trouble},
		})
		report.Summary.Workspace.Changes = append(report.Summary.Workspace.Changes, event.WorkspaceChange{Path: text(4096)})
	}
	for range 10 {
		report.Summary.Recent = append(report.Summary.Recent, session.Recent{Type: event.TypeReasoningSummaryDelta, Text: text(120)})
	}
	return s
}

var _ = DescribeTable("Status stays within 16 KiB and drives no terminal", func(unit string) {
	encoded, err := json.Marshal(buildStatus(fullest(unit, true), nil))
	Expect(err).NotTo(HaveOccurred())
	Expect(len(encoded)).To(BeNumerically("<=", 16<<10))
	Expect(string(encoded)).NotTo(ContainSubstring(`\u001b`))
}, Entry(nil, "x"), Entry(nil, "<"), Entry(nil, "\x1b"), Entry(nil, "語"))

var _ = It("keeps transcript text out of status when told to", func() {
	Expect(json.Marshal(buildStatus(fullest("private ", false), nil))).NotTo(ContainSubstring("private"))
})
