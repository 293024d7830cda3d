package protocol

import (
	"errors"
	"fmt"
	"slices"
)

const (
	maxQuestions      = 10
	maxFreeTextLength = 4096
)

// Question offers options, or takes free text, or both.
type Question struct {
	ID            string           `json:"id"`
	Prompt        string           `json:"prompt"`
	ShortLabel    string           `json:"shortLabel,omitzero"`
	MultiSelect   bool             `json:"multiSelect"`
	AllowFreeText bool             `json:"allowFreeText"`
	Options       []QuestionOption `json:"options,omitempty"`
	// Required is true if unset.
	Required *bool `json:"required,omitzero"`
}

// QuestionOption is one choice. An Answer names it by Value.
type QuestionOption struct {
	Value       string `json:"value"`
	Label       string `json:"label"`
	Description string `json:"description,omitzero"`
}

// Answer answers one Question.
type Answer struct {
	Selected []string `json:"selected"`
	FreeText string   `json:"freeText,omitzero"`
}

func (q Question) values() []string {
	values := make([]string, len(q.Options))
	for i, option := range q.Options {
		values[i] = option.Value
	}
	return values
}

func validateQuestions(questions []Question) error {
	if len(questions) == 0 || len(questions) > maxQuestions {
		return fmt.Errorf("there must be 1 to %d questions", maxQuestions)
	}
	ids := make([]string, len(questions))
	for i, q := range questions {
		ids[i] = q.ID
		switch {
		case isBlank(q.ID) || isBlank(q.Prompt):
			return errors.New("a question needs an id and a prompt")
		case len(q.Options) == 0 && !q.AllowFreeText:
			return fmt.Errorf("question %q has no options and allows no free text", q.ID)
		case hasRepeats(q.values()) || slices.ContainsFunc(q.values(), isBlank):
			return fmt.Errorf("question %q has a blank or repeated option value", q.ID)
		}
	}
	if hasRepeats(ids) {
		return errors.New("question ids must be unique")
	}
	return nil
}

// AnswerQuestions resolves a user_question, after checking the answers, which are keyed by question id.
func (p InteractionPayload) AnswerQuestions(answers map[string]Answer) (Resolution, error) {
	if p.Kind != InteractionQuestion {
		return Resolution{}, fmt.Errorf("an interaction of kind %q takes no answers", p.Kind)
	}
	for id := range answers {
		if !slices.ContainsFunc(p.Questions, func(q Question) bool { return q.ID == id }) {
			return Resolution{}, fmt.Errorf("there is no question %q", id)
		}
	}
	for _, q := range p.Questions {
		if err := q.Check(answers[q.ID]); err != nil {
			return Resolution{}, fmt.Errorf("question %q: %w", q.ID, err)
		}
	}
	return Resolution{Kind: ResolutionUserAnswer, Answers: answers}, nil
}

// Check says why a does not answer q, or returns nil.
func (q Question) Check(a Answer) error {
	switch {
	case len(a.Selected) == 0 && a.FreeText == "" && (q.Required == nil || *q.Required):
		return errors.New("it needs an answer")
	case len(a.Selected) > 1 && !q.MultiSelect:
		return errors.New("it takes only one option")
	case hasRepeats(a.Selected):
		return errors.New("an option is selected twice")
	case a.FreeText != "" && !q.AllowFreeText:
		return errors.New("it takes no free text")
	case a.FreeText != "" && (isBlank(a.FreeText) || utf16Length(a.FreeText) > maxFreeTextLength):
		return fmt.Errorf("free text must have 1 to %d characters, and not only spaces", maxFreeTextLength)
	}
	values := q.values()
	for _, value := range a.Selected {
		if err := oneOf("the selected value", value, values...); err != nil {
			return err
		}
	}
	return nil
}

func hasRepeats(values []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(values)))) != len(values)
}
