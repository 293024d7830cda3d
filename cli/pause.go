package cli

import (
	"github.com/spf13/cobra"

	"bobbin.dev/bobbin/cli/cluster"
)

func (a *app) newPauseCommands() (commands []*cobra.Command) {
	for _, change := range []struct{ name, field, done, short string }{
		{"suspend", "suspend", "suspended", "Let the running turn finish, and start no other"},
		{"archive", "archived", "archived", "Suspend a thread, and archive the agent's session"},
		{"resume", "", "resumed", "Undo suspend and archive"},
	} {
		var force bool
		cmd := &cobra.Command{
			Use: change.name + " THREAD", Short: change.short, Args: cobra.ExactArgs(1), ValidArgsFunction: a.firstName("Thread"),
			RunE: a.run(func(cmd *cobra.Command, c *cluster.Cluster, args []string) error {
				thread, err := c.Thread(cmd.Context(), c.Key(threadName(args[0])))
				if err != nil {
					return err
				}
				if change.field == "" {
					err = c.Resume(cmd.Context(), thread, force)
				} else {
					err = c.Pause(cmd.Context(), thread, change.field, force)
				}
				if err != nil {
					return err
				}
				return sayf(cmd, "thread/%s %s", thread.Name, change.done)
			}),
		}
		cmd.Flags().BoolVar(&force, "force", false, "Change the field even if a manifest sets it; a GitOps tool will set it back")
		commands = append(commands, cmd)
	}
	return commands
}
