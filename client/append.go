package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
)

// Follow-ups are pruned somewhat short of the limits, to leave the manifest room for its own turns.
const (
	pruneEntries = 192
	pruneBytes   = 128_000
)

// FirstTurn names the entry that a Thread is started with.
const FirstTurn = "start"

// Start creates a Thread, with a first turn if entry is not nil. Without a providerRef it takes the
// namespace's default Provider, or its only one.
func (c *Cluster) Start(ctx context.Context, thread *v1alpha1.Thread, entry *Entry) error {
	if err := c.chooseProvider(ctx, thread); err != nil {
		return err
	}
	if entry == nil {
		return c.Create(ctx, thread, asCLI)
	}
	entry.Name = FirstTurn
	return c.withEntry(ctx, thread, *entry, func(turn v1alpha1.Turn) error {
		thread.Spec.Turns = []v1alpha1.Turn{turn}
		return c.Create(ctx, thread, asCLI)
	})
}

func (c *Cluster) chooseProvider(ctx context.Context, thread *v1alpha1.Thread) error {
	if name := thread.Spec.ProviderRef.Name; name != "" {
		err := c.Get(ctx, client.ObjectKey{Namespace: thread.Namespace, Name: name}, &v1alpha1.Provider{})
		if apierrors.IsForbidden(err) {
			return nil
		}
		return err
	}
	providers := &v1alpha1.ProviderList{}
	if err := c.List(ctx, providers, client.InNamespace(thread.Namespace)); err != nil {
		return err
	}
	SortProviders(providers.Items)
	var names []string
	for _, provider := range providers.Items {
		if provider.Spec.Display.Default {
			thread.Spec.ProviderRef.Name = provider.Name
			return nil
		}
		names = append(names, provider.Name)
	}
	switch len(names) {
	case 0:
		return fmt.Errorf("the namespace %s has no Provider", thread.Namespace)
	case 1:
		thread.Spec.ProviderRef.Name = names[0]
		return nil
	}
	return fmt.Errorf("choose a provider with --provider: %s", strings.Join(names, ", "))
}

// Append adds a follow-up, and gives its name. An entry with a name that is already there is not
// added again.
func (c *Cluster) Append(ctx context.Context, thread *v1alpha1.Thread, entry Entry) (string, error) {
	if entry.Name == "" {
		entry.Name = strings.ToLower(string(entry.Action)) + "-" + rand.String(6)
	}
	if earlier := Find(thread, entry.Name); earlier != nil {
		if !entry.Made(*earlier) {
			return "", fmt.Errorf("the Thread %s has an entry named %s with another prompt", thread.Name, entry.Name)
		}
		return entry.Name, nil
	}
	return entry.Name, c.withEntry(ctx, thread, entry, func(turn v1alpha1.Turn) error {
		for {
			uid, generation := thread.UID, thread.Generation
			err := c.appendOnce(ctx, thread, turn)
			if !apierrors.IsInvalid(err) {
				return err
			}
			// A failed test in a patch looks like any other refusal, unless the spec has changed.
			current, getErr := c.Thread(ctx, client.ObjectKeyFromObject(thread))
			if getErr != nil || current.UID != uid || current.Generation == generation {
				return err
			}
			*thread = *current
		}
	})
}

// Find gives an entry of turns or followUps, or nil.
func Find(thread *v1alpha1.Thread, name string) *v1alpha1.Turn {
	for _, turn := range Entries(thread) {
		if turn.Name == name {
			return &turn
		}
	}
	return nil
}

// Entries gives turns and then followUps.
func Entries(thread *v1alpha1.Thread) []v1alpha1.Turn {
	return slices.Concat(thread.Spec.Turns, thread.Spec.FollowUps)
}

type operation map[string]any

func (c *Cluster) appendOnce(ctx context.Context, thread *v1alpha1.Thread, turn v1alpha1.Turn) error {
	const list = "/spec/followUps"
	if !thread.DeletionTimestamp.IsZero() {
		return fmt.Errorf("the Thread %s is being deleted", thread.Name)
	}
	patch := []operation{{"op": "test", "path": "/metadata/uid", "value": thread.UID}}
	if thread.Spec.FollowUps == nil {
		patch = append(patch, operation{"op": "test", "path": list, "value": nil}, operation{"op": "add", "path": list, "value": []any{}})
	}
	delivered, pruneErr := c.prunable(ctx, thread, turn)
	for i, followUp := range slices.Backward(thread.Spec.FollowUps) {
		if path := fmt.Sprint(list, "/", i); delivered[followUp.Name] {
			patch = append(patch, operation{"op": "test", "path": path + "/name", "value": followUp.Name}, operation{"op": "remove", "path": path})
		}
	}
	encoded, err := json.Marshal(append(patch, operation{"op": "add", "path": list + "/-", "value": turn}))
	if err != nil {
		return err
	}
	if err := c.Patch(ctx, thread, client.RawPatch(types.JSONPatchType, encoded), asCLI); err != nil {
		return errors.Join(err, pruneErr)
	}
	return nil
}

// prunable gives the entries that have ended, if the Thread is near its limits. The store keeps their names.
func (c *Cluster) prunable(ctx context.Context, thread *v1alpha1.Thread, next v1alpha1.Turn) (map[string]bool, error) {
	entries, size := append(Entries(thread), next), 0
	for _, entry := range entries {
		size += len(entry.Prompt)
	}
	if len(entries) < pruneEntries && size < pruneBytes {
		return nil, nil
	}
	stored, err := c.Stored(ctx, thread.Namespace, thread.Name)
	if err != nil {
		return nil, fmt.Errorf("no delivered follow-up could be removed: %w", err)
	}
	ended := map[string]bool{}
	for _, turn := range stored.Turns {
		ended[turn.Name] = !turn.EndedAt.IsZero() && turn.State != string(v1alpha1.TurnWithdrawn)
	}
	return ended, nil
}
