package cli

import (
	"io"

	"github.com/spf13/cobra"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/cli/cluster"
	"bobbin.dev/bobbin/cli/markdown"
	"bobbin.dev/bobbin/cli/term"
	"bobbin.dev/bobbin/timeline"
	"bobbin.dev/bobbin/timeline/api"
	timelineclient "bobbin.dev/bobbin/timeline/client"
)

func (a *app) newExportCommand() *cobra.Command {
	var out output
	var view term.View
	cmd := &cobra.Command{
		Use:               "export THREAD",
		Short:             "Print a whole thread as Markdown or NDJSON",
		Example:           "  kubectl bobbin export fix-flake --collapse > fix-flake.md",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.firstName("Thread"),
		RunE: a.run(func(cmd *cobra.Command, c *cluster.Cluster, args []string) error {
			name := threadName(args[0])
			if out.format != "markdown" {
				return writeEvents(cmd.Context(), c, name, api.Query{}, cmd.OutOrStdout(), out.format)
			}
			var projection timeline.Projection
			err := c.Events(cmd.Context(), c.Key(name), api.Query{}, timelineclient.Handler{Event: func(e event.Event) error {
				projection.Add(&e)
				return nil
			}})
			if err == nil {
				_, err = io.WriteString(cmd.OutOrStdout(), markdown.Document(name, projection.Changed(), view))
			}
			return err
		}),
	}
	out.bind(cmd, "markdown", "ndjson", formatJSON, formatYAML)
	bindView(cmd, &view)
	return cmd
}
