package assembler

import (
	"strings"
	"unicode"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
)

// build makes the canonical item of a shape. Fields of other types may come
// along; an item's encoding leaves them out.
func (t *Thread) build(item *event.Item, s *protocol.Item, status string) {
	*item = event.Item{
		Type: s.Type, Text: s.Text, Summary: s.ReasoningSummary, Content: s.Content,
		Command: s.Command, Cwd: s.Cwd, AggregatedOutput: s.AggregatedOutput, ExitCode: s.ExitCode, DurationMs: s.DurationMs,
		Tool: s.Tool, Server: s.Server, Result: s.Result, Error: s.Error,
		Path: s.Path, Cmd: s.Cmd, Mode: s.Mode, Query: s.Query, Queries: s.Queries,
		URL: s.URL, Prompt: s.Prompt, Pattern: s.Pattern, TransparentBackground: s.TransparentBackground,
		Steps: s.Steps, Explanation: s.Explanation,
		ChildRef: s.ChildRef, Label: s.Label, Background: s.Background,
		FamilyID: s.FamilyID, TaskType: s.TaskType, Description: s.Description, TaskStatus: s.TaskStatus,
		SkipTranscript: s.SkipTranscript, Foreground: s.Foreground, WorkflowName: s.WorkflowName,
		Workflow: s.Workflow, Usage: s.Usage, OutputFile: s.OutputFile,
		Kind: s.Kind, Payload: s.Payload,
	}
	if s.Summary != "" {
		item.Summary = event.Texts{s.Summary}
	}
	switch s.Type {
	case protocol.ItemCommand:
		item.Type = event.ItemCommandExecution
	case protocol.ItemCompaction:
		item.Type = event.ItemContextCompaction
	case protocol.ItemTool:
		item.Type = event.ItemToolCall
		if s.Args.Kind() == '{' {
			item.Arguments = s.Args
		}
	case protocol.ItemFileChange:
		item.Error = ""
		for _, c := range s.Changes {
			item.Changes = append(item.Changes, event.Change{Path: c.Path, Kind: c.Kind, MovePath: c.MovePath, Diff: t.diff(c)})
		}
	case protocol.ItemBackgroundTask:
		status = s.Status
	}
	if item.HasStatus() {
		item.Status = status
	}
}

// addTerminalFields adds what an item.close carries beside its shape.
func addTerminalFields(item *event.Item, d *protocol.Delta) {
	item.ApprovalStatus = d.ApprovalStatus
	item.ResultText = d.ResultText
	if d.ExitCode != nil {
		item.ExitCode = d.ExitCode
	}
	if d.AggregatedOutput != nil {
		item.AggregatedOutput = d.AggregatedOutput
	}
	switch {
	case d.ResultText == nil:
	case item.Type == event.ItemToolCall && (len(item.Result) == 0 || item.Result.Kind() == 'n'):
		item.Result = protocol.AppendJSONString(nil, *d.ResultText)
	case item.Type == event.ItemFileChange && d.Status == protocol.StatusFailed && !blank(*d.ResultText):
		item.Error = *d.ResultText
	}
}

// setText fills a message, plan or reasoning item.
func setText(item *event.Item, text, summary string) {
	item.Text = text
	item.Content = nil
	item.Summary = nil
	if text != "" {
		item.Content = event.Texts{text}
	}
	if summary != "" {
		item.Summary = event.Texts{summary}
	}
}

// blank reports whether s has only white space, as JavaScript's trim defines it.
func blank(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r == '\u0085' || !unicode.IsSpace(r) && r != '\uFEFF' })
}
