package protocol

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Types of Input.
const (
	InputText       = "text"
	InputImage      = "image"
	InputLocalImage = "localImage"
	InputLocalFile  = "localFile"
)

// VisibilityAgentOnly marks input that the timeline does not show.
const VisibilityAgentOnly = "agent-only"

// Input is one part of a prompt. Type says which fields apply.
type Input struct {
	Type       string `json:"type"`
	Visibility string `json:"visibility,omitzero"`

	Text     string    `json:"text,omitzero" wire:"blank"`
	Mentions []Mention `json:"mentions,omitempty"`

	URL string `json:"url,omitzero"`

	// Path is absolute, since the bridge opens it.
	Path      string `json:"path,omitzero"`
	Name      string `json:"name,omitzero" wire:"blank"`
	SizeBytes int64  `json:"sizeBytes,omitzero"`
	MimeType  string `json:"mimeType,omitzero" wire:"blank"`
}

// Mention ties a span of text, counted in UTF-16 code units, to a resource.
type Mention struct {
	Start    int             `json:"start"`
	End      int             `json:"end"`
	Resource MentionResource `json:"resource"`
}

// MentionResource is what a Mention refers to. Kind says which fields apply.
type MentionResource struct {
	Kind  string `json:"kind"`
	Label string `json:"label"`

	ThreadID     string     `json:"threadId,omitzero"`
	ProjectID    string     `json:"projectId,omitzero"`
	SectionID    string     `json:"sectionId,omitzero"`
	Source       string     `json:"source,omitzero"`
	EntryKind    string     `json:"entryKind,omitzero"`
	Path         string     `json:"path,omitzero"`
	Trigger      string     `json:"trigger,omitzero"`
	Name         string     `json:"name,omitzero"`
	Origin       string     `json:"origin,omitzero"`
	ArgumentHint NullString `json:"argumentHint,omitzero"`
	PluginID     string     `json:"pluginId,omitzero"`
	ItemID       string     `json:"itemId,omitzero"`
	Icon         NullString `json:"icon,omitzero"`
}

// TextInput is a plain prompt.
func TextInput(text string) []Input { return []Input{{Type: InputText, Text: text}} }

// CompactInput is the whole input of a turn that compacts the context.
func CompactInput() []Input {
	return []Input{{Type: InputText, Text: "/compact", Mentions: []Mention{{End: len("/compact"), Resource: MentionResource{
		Kind: "command", Label: "compact", Trigger: "/", Name: "compact", Source: "command", Origin: "builtin",
	}}}}}
}

// IsCompact reports whether input asks for compaction. The bare text "/compact" does not.
func IsCompact(input []Input) bool {
	return len(input) == 1 && strings.TrimSpace(input[0].Text) == "/compact" &&
		slices.ContainsFunc(input[0].Mentions, func(m Mention) bool {
			return m.Resource.Kind == "command" && m.Resource.Name == "compact" && m.Resource.Origin == "builtin"
		})
}

// PromptText joins the text parts of input, one to a line.
func PromptText(input []Input) string {
	var texts []string
	for _, in := range input {
		if in.Type == InputText {
			texts = append(texts, in.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func (in Input) requiredKeys() []string {
	switch in.Type {
	case InputText:
		return []string{"text"}
	case InputImage:
		return []string{"url"}
	case InputLocalImage, InputLocalFile:
		return []string{"path"}
	}
	return nil
}

// MarshalJSON implements json.Marshaler.
func (in Input) MarshalJSON() ([]byte, error) {
	type plain Input
	return marshalVariant(plain(in), in.requiredKeys())
}

// Validate implements Validator.
func (in Input) Validate() error {
	if in.Visibility != "" && in.Visibility != VisibilityAgentOnly {
		return oneOf("visibility", in.Visibility, VisibilityAgentOnly)
	}
	if u, err := url.Parse(in.URL); in.Type == InputImage && (err != nil || u.Scheme == "") {
		return errors.New("url must be an absolute URL")
	}
	if in.SizeBytes < 0 || slices.ContainsFunc(in.Mentions, func(m Mention) bool { return m.Start < 0 || m.End < 0 }) {
		return errors.New("sizeBytes and a mention's offsets must not be negative")
	}
	return oneOf("type", in.Type, InputText, InputImage, InputLocalImage, InputLocalFile)
}

var mentionKeys = map[string][]string{
	"thread":     {"threadId"},
	"project":    {"projectId"},
	"section":    {"sectionId"},
	"attachment": {"path"},
	"path":       {"source", "entryKind", "path"},
	"command":    {"trigger", "name", "source", "origin", "argumentHint"},
	"plugin":     {"pluginId", "itemId"},
}

func (r MentionResource) requiredKeys() []string { return mentionKeys[r.Kind] }

// MarshalJSON implements json.Marshaler.
func (r MentionResource) MarshalJSON() ([]byte, error) {
	type plain MentionResource
	return marshalVariant(plain(r), r.requiredKeys())
}

// Validate implements Validator.
func (r MentionResource) Validate() error {
	if mentionKeys[r.Kind] == nil {
		return fmt.Errorf("kind %q is not a kind of mention", r.Kind)
	}
	return nil
}
