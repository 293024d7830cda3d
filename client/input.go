package cluster

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
)

const (
	maxInlinePrompt = 64 << 10
	// MaxInput is what a ConfigMap holds, and so the bound on a long prompt and its files together.
	MaxInput = corev1.MaxSecretSize
)

// Entry is a turn or a follow-up with input that may not fit in it.
type Entry struct {
	v1alpha1.Turn
	Files []File
	// Audio stands in for the prompt. The ending of its name gives its format.
	Audio *File
}

// File is an attachment from the user's machine.
type File struct {
	Name    string `json:"name"`
	Content []byte `json:"content"`
}

// promptKey depends on the text, so that a prompt can be recognised without reading its ConfigMap.
func promptKey(prompt string) string {
	return fmt.Sprintf("prompt-%.8x.txt", sha256.Sum256([]byte(prompt)))
}

func audioKey(audio *File) string {
	return fmt.Sprintf("audio-%.8x%s", sha256.Sum256(audio.Content), notInKeys.ReplaceAllString("_"+path.Ext(audio.Name), "_")[1:])
}

// Made reports whether a turn has the entry's text or audio.
func (e Entry) Made(turn v1alpha1.Turn) bool {
	switch {
	case e.Audio != nil:
		return turn.AudioFrom != nil && turn.AudioFrom.Key == audioKey(e.Audio)
	case turn.PromptFrom != nil:
		return turn.PromptFrom.Key == promptKey(e.Prompt)
	}
	return turn.AudioFrom == nil && turn.Prompt == e.Prompt
}

var notInKeys = regexp.MustCompile(`[^-._a-zA-Z0-9]+|^\.+`)

// store moves what does not fit into a new ConfigMap, which is nil if everything does.
func (c *Cluster) store(ctx context.Context, namespace string, entry Entry) (v1alpha1.Turn, *corev1.ConfigMap, error) {
	turn, input, size := entry.Turn, &corev1.ConfigMap{BinaryData: map[string][]byte{}}, 0
	var refs []*v1alpha1.KeyRef
	add := func(name string, content []byte) *v1alpha1.KeyRef {
		key := notInKeys.ReplaceAllString(name, "_")
		if _, taken := input.BinaryData[key]; taken {
			key = strconv.Itoa(len(refs)) + "-" + key
		}
		input.BinaryData[key], size, refs = content, size+len(content), append(refs, &v1alpha1.KeyRef{Key: key})
		return refs[len(refs)-1]
	}
	if len(turn.Prompt) > maxInlinePrompt {
		turn.Prompt, turn.PromptFrom = "", add(promptKey(turn.Prompt), []byte(turn.Prompt))
	}
	if entry.Audio != nil {
		turn.AudioFrom = add(audioKey(entry.Audio), entry.Audio.Content)
	}
	for _, file := range entry.Files {
		turn.Attachments = append(turn.Attachments, v1alpha1.Attachment{ConfigMap: add(file.Name, file.Content)})
	}
	if len(refs) == 0 {
		return turn, nil, nil
	}
	if size > MaxInput {
		return turn, nil, fmt.Errorf("a long or spoken prompt and its attachments have at most 1 MiB together, and these have %d bytes", size)
	}
	input.ObjectMeta = metav1.ObjectMeta{Namespace: namespace, GenerateName: "bobbin-input-", Labels: map[string]string{v1alpha1.LabelInput: "true"}}
	if err := c.Create(ctx, input, asCLI); err != nil {
		return turn, nil, fmt.Errorf("audio, attachments and prompts over 64 KiB go in a ConfigMap: %w", err)
	}
	for _, ref := range refs {
		ref.Name = input.Name
	}
	return turn, input, nil
}

// withEntry signs an entry, stores its input and calls write. The input then belongs to the Thread,
// or is removed if the API server refused the entry.
func (c *Cluster) withEntry(ctx context.Context, thread *v1alpha1.Thread, entry Entry, write func(v1alpha1.Turn) error) (err error) {
	if entry.By, err = c.User(ctx); err != nil {
		return err
	}
	turn, input, err := c.store(ctx, thread.Namespace, entry)
	if err != nil {
		return err
	}
	if err = write(turn); input == nil {
		return err
	}
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		_ = c.Delete(ctx, input) // the refusal is what the user needs to hear
	} else if err == nil {
		before := input.DeepCopy()
		input.OwnerReferences = []metav1.OwnerReference{{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Thread", Name: thread.Name, UID: thread.UID}}
		// The entry is in, and an error now would invite sending it twice. At worst the input outlives it.
		_ = c.Patch(ctx, input, client.MergeFrom(before), asCLI)
	}
	return err
}
