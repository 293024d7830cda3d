package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/rand"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
)

// Follow-ups are pruned somewhat short of the limits, to leave the manifest room for its own turns.
const (
	pruneEntries = 192
	pruneBytes   = 128_000
)

// errNameTaken says that the Thread already has an entry with the name of the one being added.
var errNameTaken = errors.New("the entry's name is taken")

// Append adds a follow-up, updates thread, and returns the entry's name, which it makes up if need be.
// Appending the same named entry again, even at the same moment, succeeds and adds nothing.
func (c *Client) Append(ctx context.Context, thread *v1alpha1.Thread, entry Entry) (string, error) {
	if entry.Name == "" {
		action := cmp.Or(entry.Action, v1alpha1.ActionPrompt)
		entry.Name = strings.ToLower(string(action)) + "-" + rand.String(6)
	}
	if Find(thread, entry.Name) == nil {
		err := c.withEntry(ctx, thread, entry, func(turn v1alpha1.Turn) error { return c.appendTurn(ctx, thread, turn) })
		if !errors.Is(err, errNameTaken) {
			return entry.Name, err
		}
	}
	if !entry.Made(*Find(thread, entry.Name)) {
		return "", fmt.Errorf("the Thread %s has an entry named %s with another prompt", thread.Name, entry.Name)
	}
	return entry.Name, nil
}

// Find returns the entry of turns or followUps that has a name, or nil.
func Find(thread *v1alpha1.Thread, name string) *v1alpha1.Turn {
	for _, turn := range Entries(thread) {
		if turn.Name == name {
			return &turn
		}
	}
	return nil
}

// Entries returns a Thread's turns and then its followUps.
func Entries(thread *v1alpha1.Thread) []v1alpha1.Turn {
	return slices.Concat(thread.Spec.Turns, thread.Spec.FollowUps)
}

// appendTurn tries again for as long as another writer's change may be why the patch was refused.
func (c *Client) appendTurn(ctx context.Context, thread *v1alpha1.Thread, turn v1alpha1.Turn) error {
	for {
		err := c.appendOnce(ctx, thread, turn)
		if !apierrors.IsInvalid(err) {
			return err
		}
		// A failed test in a patch looks like any other refusal, unless the spec has changed.
		current := &v1alpha1.Thread{}
		getErr := c.objects.Get(ctx, kube.ObjectKeyFromObject(thread), current)
		if getErr != nil || current.UID != thread.UID || current.Generation == thread.Generation {
			return err
		}
		*thread = *current
		if Find(thread, turn.Name) != nil {
			return errNameTaken
		}
	}
}

func (c *Client) appendOnce(ctx context.Context, thread *v1alpha1.Thread, turn v1alpha1.Turn) error {
	const list = "/spec/followUps"
	if !thread.DeletionTimestamp.IsZero() {
		return fmt.Errorf("the Thread %s is being deleted", thread.Name)
	}
	var operations []operation
	if thread.Spec.FollowUps == nil {
		operations = append(operations, test(list, nil), add(list, []any{}))
	}
	// The entry may fit even if nothing can be pruned, so that error matters only if the patch fails.
	delivered, pruneErr := c.prunable(ctx, thread, turn)
	for i, followUp := range slices.Backward(thread.Spec.FollowUps) {
		if delivered[followUp.Name] {
			path := fmt.Sprint(list, "/", i)
			operations = append(operations, test(path+"/name", followUp.Name), remove(path))
		}
	}
	operations = append(operations, add(list+"/-", turn))
	if err := c.patch(ctx, thread, operations...); err != nil {
		return errors.Join(err, pruneErr)
	}
	return nil
}

// prunable returns the entries that have ended, if the Thread is near its limits. The store keeps their
// names, so they cannot run again.
func (c *Client) prunable(ctx context.Context, thread *v1alpha1.Thread, next v1alpha1.Turn) (map[string]bool, error) {
	entries := append(Entries(thread), next)
	size := 0
	for _, entry := range entries {
		size += len(entry.Prompt)
	}
	if len(entries) < pruneEntries && size < pruneBytes {
		return nil, nil
	}
	stored, err := c.history.Stored(ctx, thread.Namespace, thread.Name)
	if err != nil {
		return nil, fmt.Errorf("no delivered follow-up could be removed: %w", err)
	}
	ended := map[string]bool{}
	for _, turn := range stored.Turns {
		ended[turn.Name] = !turn.EndedAt.IsZero() && turn.State != string(v1alpha1.TurnWithdrawn)
	}
	return ended, nil
}
