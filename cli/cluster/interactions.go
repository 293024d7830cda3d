package cluster

import (
	"strings"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/timeline"
)

// Describe gives all that an Interaction asks, apart from a question's options.
func Describe(interaction *v1alpha1.Interaction) timeline.Row {
	request := interaction.Spec.Request
	payload := protocol.InteractionPayload{Title: request.Summary, Reason: protocol.NullString(request.Reason)}
	var item event.Item
	if request.Item != nil {
		_ = protocol.Unmarshal(request.Item.Raw, &item) // the subject is what is approved
	}
	if request.Subject != nil && protocol.Unmarshal(request.Subject.Raw, &payload.Subject) != nil {
		payload.Subject = nil
		payload.Data = request.Subject.Raw
	}
	if request.Plugin != nil {
		payload.Data = []byte(request.Plugin.Data)
	}
	row := timeline.Ask(payload, item)
	row.ID = interaction.Name
	if request.Why != "" {
		row.Output += "\nAsked because " + request.Why
	}
	if len(request.ForSession) > 0 {
		row.Output += "\nAllowing it for the session allows the agent to: " + strings.Join(request.ForSession, "; ")
	}
	row.Output = strings.TrimSpace(row.Output)
	if request.Secret != nil {
		row.Note = "goes in the Secret " + request.Secret.Name
	}
	return row
}
