package cli

import (
	"github.com/spf13/cobra"

	"bobbin.dev/bobbin/cli/cluster"
	"bobbin.dev/bobbin/cli/term"
	"bobbin.dev/bobbin/timeline"
)

func (a *app) newCommandsCommand() *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use: "commands THREAD", Short: "List the skills and commands that a thread's prompts can name", Args: cobra.ExactArgs(1), ValidArgsFunction: a.firstName("Thread"),
		RunE: a.run(func(cmd *cobra.Command, c *cluster.Cluster, args []string) error {
			catalog, err := c.Catalog(cmd.Context(), c.Key(threadName(args[0])))
			if err != nil {
				return err
			}
			return out.print(cmd, catalog.Commands, func() error {
				table := term.NewTable(cmd.OutOrStdout(), "NAME", "KIND", "ORIGIN", "DESCRIPTION")
				for _, command := range catalog.Commands {
					table.Row(command.Name, command.Kind, command.Origin, timeline.Headline(command.Description))
				}
				return table.Flush()
			})
		}),
	}
	out.bind(cmd)
	return cmd
}
