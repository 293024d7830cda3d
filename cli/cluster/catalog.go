package cluster

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/timeline/api"
	timelineclient "bobbin.dev/bobbin/timeline/client"
)

// Catalog is what a thread's prompts can name and set.
type Catalog struct {
	// Commands are those found in the pod's folders, and then those that only the agent reports.
	Commands []event.Command `json:"commands"`
	// Options is the agent's own list of its settings.
	Options jsontext.Value `json:"options,omitzero"`
}

// Catalog reads the latest event for each part of a thread's catalog, however old that event is.
func (c *Cluster) Catalog(ctx context.Context, thread client.ObjectKey) (Catalog, error) {
	var found event.Commands
	states := map[string]jsontext.Value{}
	query := api.Query{Types: []string{string(event.TypeExtensionState), string(event.TypeCommands)}}
	err := c.Events(ctx, thread, query, timelineclient.Handler{Event: func(e event.Event) (err error) {
		if e.Type == event.TypeCommands {
			found, err = event.Decode[event.Commands](e)
			return err
		}
		state, err := event.Decode[event.ExtensionState](e)
		states[state.Kind] = state.Payload
		return err
	}})
	return Catalog{Commands: mergeCommands(found.Commands, states["bb/provider-commands"]), Options: states["bb/session-options"]}, err
}

func mergeCommands(found []event.Command, state jsontext.Value) []event.Command {
	var reported struct {
		Commands []jsontext.Value `json:"commands"`
	}
	_ = json.Unmarshal(state, &reported) // a bridge wrote it, and the others are of use without it
	places := map[string]int{}
	for i, command := range found {
		places[command.Name] = i
	}
	for _, encoded := range reported.Commands {
		var command event.Command
		if json.Unmarshal(encoded, &command) != nil || command.Name == "" {
			continue
		}
		if i, known := places[command.Name]; known {
			found[i].Description = cmp.Or(found[i].Description, command.Description)
			found[i].InputHint = cmp.Or(found[i].InputHint, command.InputHint)
			continue
		}
		command.Kind = "command"
		command.Origin = "agent"
		places[command.Name] = len(found)
		found = append(found, command)
	}
	return found
}
