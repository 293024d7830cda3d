package agent

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
)

// Denial is what an agent tells its model about a refused request.
const Denial = "Permission was denied."

// Approve asks whether an open item may go ahead, and waits. The runtime judges a file change by the
// item's paths. Anything but a clear yes is a no.
func (t *Thread) Approve(ctx context.Context, id, reason string) bool {
	item, open := t.Item(id)
	if !open {
		return false
	}
	subject := protocol.Subject{ItemID: id}
	switch {
	case item.Type == protocol.ItemFileRead && t.wasGiven(item.Path):
		return true
	case item.Type == protocol.ItemCommand:
		subject.Kind, subject.Command, subject.Cwd = protocol.SubjectCommand, item.Command, protocol.NullString(item.Cwd)
		subject.Actions = []protocol.CommandAction{}
	case item.Type == protocol.ItemFileChange && len(item.Changes) > 0:
		subject.Kind = protocol.SubjectFileChange
	default:
		subject.Kind, subject.Tool, subject.Presentation = protocol.SubjectToolUse, cmp.Or(item.Tool, item.Type), kit.Present(item)
		subject.Presentation.Detail = string(item.Args)
	}
	allowed := t.ApproveSubject(ctx, subject, reason)
	if !allowed && ctx.Err() == nil {
		t.withItem(id, func(o *openItem) { o.denied = true })
	}
	return allowed
}

// wasGiven reports whether a file is an attachment or part of a skill.
func (t *Thread) wasGiven(path string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.ContainsFunc(t.given, func(root string) bool { return Within(root, path) })
}

// Within reports whether path exists and, with its links followed, is root or lies under it.
func Within(root, path string) bool {
	root, rootErr := filepath.EvalSymlinks(root)
	path, err := filepath.EvalSymlinks(path)
	return rootErr == nil && err == nil && strings.HasPrefix(path+"/", root+"/")
}

// ApproveSubject asks about something that is not just an item, such as a plan.
func (t *Thread) ApproveSubject(ctx context.Context, subject protocol.Subject, reason string) bool {
	resolution, err := t.ask(ctx, protocol.InteractionPayload{
		Kind: protocol.InteractionApproval, Subject: &subject, Reason: protocol.NullString(reason),
		AvailableDecisions: []string{protocol.DecisionAllowOnce, protocol.DecisionDeny},
	})
	return err == nil && resolution.Allowed()
}

// Choice is an option of a Question.
type Choice struct {
	Label       string `json:"label"`
	Description string `json:"description"`
}

// Question is an agent's question, in the form that Claude Code and Codex share.
type Question struct {
	Header      string   `json:"header"`
	Question    string   `json:"question"`
	Options     []Choice `json:"options"`
	MultiSelect bool     `json:"multiSelect"`
	ID          string   `json:"id"`
}

// Answers asks a person, and returns the chosen labels and any free text for each question.
func (t *Thread) Answers(ctx context.Context, questions []Question) ([][]string, error) {
	payload := protocol.InteractionPayload{Kind: protocol.InteractionQuestion}
	for i, q := range questions {
		question := protocol.Question{
			ID: cmp.Or(q.ID, "q"+strconv.Itoa(i+1)), Prompt: q.Question, ShortLabel: q.Header, MultiSelect: q.MultiSelect, AllowFreeText: true,
		}
		for _, o := range q.Options {
			question.Options = append(question.Options, protocol.QuestionOption{Value: o.Label, Label: o.Label, Description: o.Description})
		}
		payload.Questions = append(payload.Questions, question)
	}
	resolution, err := t.ask(ctx, payload)
	answers := make([][]string, len(questions))
	for i, q := range payload.Questions {
		answer := resolution.Answers[q.ID]
		if answers[i] = answer.Selected; answer.FreeText != "" {
			answers[i] = append(answers[i], answer.FreeText)
		}
	}
	return answers, err
}

// ask sends one interaction at a time, which is all that a runtime need hold for a thread.
func (t *Thread) ask(ctx context.Context, payload protocol.InteractionPayload) (protocol.Resolution, error) {
	select {
	case t.asking <- struct{}{}:
		defer func() { <-t.asking }()
		return t.session.Ask(ctx, "", payload)
	case <-ctx.Done():
		return protocol.Resolution{}, ctx.Err()
	}
}
