package thread

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/session"
)

func interactionsOf(ctx context.Context, reader client.Reader, thread *v1alpha1.Thread) ([]v1alpha1.Interaction, error) {
	list := &v1alpha1.InteractionList{}
	err := reader.List(ctx, list, client.InNamespace(thread.Namespace), client.MatchingFields{byThread: thread.Name})
	return list.Items, err
}

// responses gives the answers that people have set on a Thread's Interactions.
func (r *Reconciler) responses(ctx context.Context, thread *v1alpha1.Thread) (map[string]session.Response, error) {
	interactions, err := interactionsOf(ctx, r, thread)
	if err != nil {
		return nil, err
	}
	responses := map[string]session.Response{}
	for _, interaction := range interactions {
		given := interaction.Spec.Response
		if given == nil {
			continue
		}
		response := session.Response{By: given.By, Decision: string(given.Decision), Value: jsontext.Value(given.Value), Answers: map[string]protocol.Answer{}}
		for _, answer := range given.Answers {
			response.Answers[answer.ID] = protocol.Answer{Selected: answer.Selected, FreeText: answer.Text}
		}
		if ref := interaction.Spec.Request.Secret; ref != nil && given.Stored != nil && *given.Stored {
			secret := &corev1.Secret{}
			if err := r.Get(ctx, client.ObjectKey{Namespace: thread.Namespace, Name: ref.Name}, secret); client.IgnoreNotFound(err) != nil {
				return nil, err
			}
			response.Stored = len(secret.Data[ref.Key]) > 0
		}
		responses[interaction.Name] = response
	}
	return responses, nil
}

// syncInteractions leaves one object for each open ask.
func (w *StatusWriter) syncInteractions(ctx context.Context, thread *v1alpha1.Thread, asks []session.Ask, deadline time.Duration) error {
	existing, err := interactionsOf(ctx, w, thread)
	if err != nil {
		return err
	}
	for _, interaction := range existing {
		if !slices.ContainsFunc(asks, func(ask session.Ask) bool { return ask.ID == interaction.Name }) {
			err = errors.Join(err, client.IgnoreNotFound(w.Delete(ctx, &interaction)))
		}
	}
	for _, ask := range asks {
		if slices.ContainsFunc(existing, func(interaction v1alpha1.Interaction) bool { return interaction.Name == ask.ID }) {
			continue
		}
		// One that the API server refuses must not keep the status from being written. Its deadline ends it.
		if createErr := w.Create(ctx, interactionFor(thread, ask, deadline)); apierrors.IsInvalid(createErr) {
			w.Recorder.Eventf(thread, nil, corev1.EventTypeWarning, "InvalidRequest", "Ask", "%s", session.Clip(createErr.Error(), maxNote))
		} else {
			err = errors.Join(err, client.IgnoreAlreadyExists(createErr))
		}
	}
	return err
}

func interactionFor(thread *v1alpha1.Thread, ask session.Ask, deadline time.Duration) *v1alpha1.Interaction {
	payload := ask.Payload
	request := v1alpha1.InteractionRequest{
		Turn: ask.Turn, Summary: printable(ask.Summary), Deadline: metav1.NewTime(ask.AskedAt.Add(deadline)), NotBy: ask.NotBy, Reason: string(payload.Reason),
	}
	switch payload.Kind {
	case protocol.InteractionApproval:
		if request.Type = v1alpha1.InteractionApproval; payload.Subject.Kind == protocol.SubjectPlan {
			request.Type = v1alpha1.InteractionPlanReview
		}
		// It was decoded from JSON.
		subject, _ := protocol.Marshal(payload.Subject)
		if request.Subject = (&apiextensionsv1.JSON{Raw: subject}); len(ask.Item) > 0 {
			request.Item = &apiextensionsv1.JSON{Raw: ask.Item}
		}
		for _, decision := range []v1alpha1.Decision{v1alpha1.DecisionAllowOnce, v1alpha1.DecisionAllowForSession, v1alpha1.DecisionDeny} {
			if slices.Contains(payload.AvailableDecisions, string(decision)) {
				request.Decisions = append(request.Decisions, decision)
			}
		}
	case protocol.InteractionQuestion:
		request.Type = v1alpha1.InteractionQuestion
		for _, asked := range payload.Questions {
			question := v1alpha1.Question{ID: asked.ID, Prompt: asked.Prompt, MultiSelect: asked.MultiSelect, AllowText: asked.AllowFreeText}
			for _, option := range asked.Options {
				question.Options = append(question.Options, v1alpha1.QuestionOption(option))
			}
			request.Questions = append(request.Questions, question)
		}
	case protocol.InteractionSecret:
		request.Type, request.Reason = v1alpha1.InteractionSecret, payload.Prompt
		request.Secret = &v1alpha1.KeyRef{LocalRef: v1alpha1.LocalRef{Name: requestedSecret(thread.Spec.ProviderRef.Name, payload.SecretName)}, Key: "value"}
	default:
		request.Type, request.Plugin = v1alpha1.InteractionPlugin, &v1alpha1.PluginRequest{Kind: payload.Kind, Data: string(payload.Data)}
	}
	return &v1alpha1.Interaction{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: thread.Namespace, Name: ask.ID,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(thread, v1alpha1.GroupVersion.WithKind("Thread"))},
		},
		Spec: v1alpha1.InteractionSpec{ThreadRef: v1alpha1.LocalRef{Name: thread.Name}, Request: request},
	}
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// requestedSecret has a prefix of its own, so that an agent cannot have a person overwrite another Secret.
func requestedSecret(provider, name string) string {
	name = notInNames.ReplaceAllString(strings.ToLower(name), "-")
	return strings.TrimRight("requested-"+provider+"-"+name[:min(len(name), 100)], "-")
}
