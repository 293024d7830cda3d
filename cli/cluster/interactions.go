package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/timeline"
)

// Open lists the Interactions of a Thread that have no answer.
func (c *Cluster) Open(ctx context.Context, thread client.ObjectKey) ([]v1alpha1.Interaction, error) {
	list := &v1alpha1.InteractionList{}
	err := c.List(ctx, list, client.InNamespace(thread.Namespace), client.MatchingFields{"spec.threadRef.name": thread.Name})
	return slices.DeleteFunc(list.Items, func(i v1alpha1.Interaction) bool { return i.Spec.Response != nil }), err
}

// Respond answers in the user's name.
func (c *Cluster) Respond(ctx context.Context, interaction *v1alpha1.Interaction, response v1alpha1.InteractionResponse) (err error) {
	if err := unanswered(interaction); err != nil {
		return err
	}
	if response.By, err = c.User(ctx); err != nil {
		return err
	}
	patch, err := json.Marshal([]operation{
		{"op": "test", "path": "/metadata/uid", "value": interaction.UID}, {"op": "add", "path": "/spec/response", "value": response},
	})
	if err != nil {
		return err
	}
	return c.Patch(ctx, interaction, client.RawPatch(types.JSONPatchType, patch), asCLI)
}

func unanswered(interaction *v1alpha1.Interaction) error {
	if earlier := interaction.Spec.Response; earlier != nil {
		return fmt.Errorf("%s has already answered %s", earlier.By, interaction.Name)
	}
	return nil
}

// StoreSecret writes the Secret that a request names, and then says so. The value never reaches Bobbin.
func (c *Cluster) StoreSecret(ctx context.Context, interaction *v1alpha1.Interaction, value []byte) error {
	ref := interaction.Spec.Request.Secret
	switch err := unanswered(interaction); {
	case err != nil:
		return err
	case ref == nil:
		return fmt.Errorf("%s does not ask for a secret", interaction.Name)
	case len(value) == 0:
		return errors.New("the secret's value is empty")
	}
	secret := &corev1.Secret{Data: map[string][]byte{ref.Key: value}}
	patch, err := json.Marshal(map[string]any{"data": secret.Data})
	if err != nil {
		return err
	}
	secret.Namespace, secret.Name = interaction.Namespace, ref.Name
	if err = c.Create(ctx, secret, asCLI); apierrors.IsAlreadyExists(err) {
		err = c.Patch(ctx, secret, client.RawPatch(types.MergePatchType, patch), asCLI)
	}
	if err != nil {
		return err
	}
	return c.Respond(ctx, interaction, v1alpha1.InteractionResponse{Stored: new(true)})
}

// Describe gives all that an Interaction asks, apart from a question's options.
func Describe(interaction *v1alpha1.Interaction) timeline.Row {
	request := interaction.Spec.Request
	payload := protocol.InteractionPayload{Title: request.Summary, Reason: protocol.NullString(request.Reason)}
	var item event.Item
	if request.Item != nil {
		_ = protocol.Unmarshal(request.Item.Raw, &item) // the subject is what is approved
	}
	if request.Subject != nil && protocol.Unmarshal(request.Subject.Raw, &payload.Subject) != nil {
		payload.Subject, payload.Data = nil, request.Subject.Raw
	}
	if request.Plugin != nil {
		payload.Data = []byte(request.Plugin.Data)
	}
	row := timeline.Ask(payload, item)
	if row.ID = interaction.Name; request.Secret != nil {
		row.Note = "goes in the Secret " + request.Secret.Name
	}
	return row
}
