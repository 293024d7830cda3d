package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/cli/cluster"
	"bobbin.dev/bobbin/cli/term"
	"bobbin.dev/bobbin/timeline"
)

func (c *chat) dismiss(name string) {
	c.asks = slices.DeleteFunc(c.asks, func(ask string) bool { return ask == name })
}

// ask shows a request, and takes its answer unless someone else gives one first.
func (c *chat) ask(ctx context.Context, name string) (err error) {
	defer func() {
		// An answer that does not fit can be typed again.
		if _, retry := errors.AsType[exitError](err); !retry {
			c.dismiss(name)
		}
	}()
	interaction := &v1alpha1.Interaction{}
	// The event is stored a moment before the object is made.
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 10*time.Second, true, func(ctx context.Context) (bool, error) {
		err := c.cluster.Get(ctx, c.cluster.Key(name), interaction)
		select {
		case batch := <-c.batches:
			c.show(batch)
		default:
		}
		return err == nil || apierrors.IsNotFound(err) && !slices.Contains(c.asks, name), client.IgnoreNotFound(err)
	})
	if err != nil || interaction.Name == "" || interaction.Spec.Response != nil {
		return err
	}
	c.endPrompt()
	if err := c.printer.Print([]timeline.Row{cluster.Describe(interaction)}); err != nil {
		return err
	}
	var response v1alpha1.InteractionResponse
	switch request := interaction.Spec.Request; request.Type {
	case v1alpha1.InteractionQuestion:
		response.Answers, err = c.askQuestions(ctx, name, request.Questions)
	case v1alpha1.InteractionApproval, v1alpha1.InteractionPlanReview:
		response, err = c.askDecision(ctx, name, request.Decisions)
	default:
		// A secret must not be echoed, and a form takes JSON.
		c.say("  To answer: kubectl bobbin answer " + term.Line(name) + " -n " + c.thread.Namespace)
		return nil
	}
	if errors.Is(err, errDeclined) {
		response = v1alpha1.InteractionResponse{Decision: v1alpha1.DecisionDeny}
		err = nil
	}
	if err != nil {
		return err
	}
	return c.cluster.Respond(ctx, interaction, response)
}

var errDeclined = errors.New("declined")

// reply reads a line for a request. The chat's commands still work meanwhile.
func (c *chat) reply(ctx context.Context, name, prompt string) (string, error) {
	for {
		line, err := c.line(ctx, prompt, func() bool { return true }, func() bool { return slices.Contains(c.asks, name) })
		switch word, _, _ := strings.Cut(line, " "); {
		case word == "/deny":
			return "", errDeclined
		case word != "/quit" && word != "/help" && chatActions[word] == "":
			return line, err
		}
		if err := c.obey(ctx, line); err != nil {
			return "", err
		}
	}
}

func (c *chat) askDecision(ctx context.Context, name string, offered []v1alpha1.Decision) (v1alpha1.InteractionResponse, error) {
	choices := map[string]v1alpha1.Decision{"n": v1alpha1.DecisionDeny, "no": v1alpha1.DecisionDeny}
	prompt := "[n]o"
	if slices.Contains(offered, v1alpha1.DecisionAllowForSession) {
		choices["s"] = v1alpha1.DecisionAllowForSession
		prompt = "for the [s]ession, " + prompt
	}
	if slices.Contains(offered, v1alpha1.DecisionAllowOnce) {
		choices["y"] = v1alpha1.DecisionAllowOnce
		choices["yes"] = v1alpha1.DecisionAllowOnce
		prompt = "[y]es, " + prompt
	}
	line, err := c.reply(ctx, name, "  Allow it? "+prompt+": ")
	// Whatever follows a no is its reason.
	word, reason, _ := strings.Cut(line, " ")
	decision, known := choices[strings.ToLower(strings.TrimRight(word, ",:"))]
	if err == nil && (!known || reason != "" && decision != v1alpha1.DecisionDeny) {
		err = exitf(ExitUsage, "%q is not one of %s", line, prompt)
	}
	return v1alpha1.InteractionResponse{Decision: decision, Reason: reason}, err
}

func (c *chat) askQuestions(ctx context.Context, name string, questions []v1alpha1.Question) (answers []v1alpha1.Answer, _ error) {
	for _, question := range questions {
		c.say(describeQuestions([]v1alpha1.Question{question}))
		line, err := c.reply(ctx, name, "  Your answer, or /deny: ")
		if err != nil {
			return nil, err
		}
		answer, err := parseAnswer(question, strings.FieldsFunc(line, func(r rune) bool { return r == ',' || r == ' ' }))
		if err != nil || answer.Text != "" {
			answer, err = parseAnswer(question, []string{line})
		}
		if err != nil {
			return nil, exitError{ExitUsage, err}
		}
		answers = append(answers, answer)
	}
	return answers, nil
}
