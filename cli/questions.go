package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/cli/term"
)

// parseAnswers takes ID=ANSWER, or bare answers if there is one question.
func parseAnswers(questions []v1alpha1.Question, arguments []string) ([]v1alpha1.Answer, error) {
	given := make([][]string, len(questions))
	for _, argument := range arguments {
		i := slices.IndexFunc(questions, func(q v1alpha1.Question) bool { return strings.HasPrefix(argument, q.ID+"=") })
		if i >= 0 {
			given[i] = append(given[i], strings.TrimPrefix(argument, questions[i].ID+"="))
		} else if len(questions) == 1 {
			given[0] = append(given[0], argument)
		} else {
			return nil, exitf(ExitUsage, "%q does not start with a question's id:\n%s", argument, describeQuestions(questions))
		}
	}
	answers := make([]v1alpha1.Answer, len(questions))
	for i, question := range questions {
		var err error
		answers[i], err = parseAnswer(question, given[i])
		if err != nil {
			return nil, exitf(ExitUsage, "%w:\n%s", err, describeQuestions(questions))
		}
	}
	return answers, nil
}

// option finds the option that word names: by its value, or else its label, or else its number.
func option(q v1alpha1.Question, word string) (value string, found bool) {
	word = strings.TrimSpace(word)
	i := slices.IndexFunc(q.Options, func(o v1alpha1.QuestionOption) bool { return o.Value == word })
	if i < 0 {
		i = slices.IndexFunc(q.Options, func(o v1alpha1.QuestionOption) bool { return strings.EqualFold(o.Label, word) })
	}
	if number, err := strconv.Atoi(word); i < 0 && err == nil {
		i = number - 1
	}
	if i < 0 || i >= len(q.Options) {
		return "", false
	}
	return q.Options[i].Value, true
}

// parseAnswer takes the parts as options if all of them are, and else as the user's own words.
func parseAnswer(q v1alpha1.Question, parts []string) (v1alpha1.Answer, error) {
	answer := v1alpha1.Answer{ID: q.ID}
	for _, part := range parts {
		value, found := option(q, part)
		if !found {
			answer.Selected = nil
			answer.Text = strings.TrimSpace(strings.Join(parts, " "))
			break
		}
		if !slices.Contains(answer.Selected, value) {
			answer.Selected = append(answer.Selected, value)
		}
	}
	switch {
	case answer.Text == "" && len(answer.Selected) == 0:
		return answer, fmt.Errorf("the question %s needs an answer", q.ID)
	case answer.Text != "" && !q.AllowText:
		return answer, fmt.Errorf("%q is not an option of the question %s", answer.Text, q.ID)
	case len(answer.Selected) > 1 && !q.MultiSelect:
		return answer, fmt.Errorf("the question %s takes one option", q.ID)
	}
	return answer, nil
}

func describeQuestions(questions []v1alpha1.Question) string {
	var lines []string
	for _, q := range questions {
		lines = append(lines, fmt.Sprintf("  %s [%s]", term.Line(q.Prompt), term.Line(q.ID)))
		for i, option := range q.Options {
			lines = append(lines, fmt.Sprintf("    %d. %s", i+1, term.Line(because(option.Label, option.Description))))
		}
		if q.MultiSelect {
			lines = append(lines, "    (any number of them)")
		}
		if q.AllowText {
			lines = append(lines, "    (or your own words)")
		}
	}
	return strings.Join(lines, "\n")
}
