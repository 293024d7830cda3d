package cli

import (
	"bufio"

	"github.com/spf13/cobra"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/timeline/api"
	timelineclient "bobbin.dev/bobbin/timeline/client"
)

func (a *app) newLogsCommand() *cobra.Command {
	var q api.Query
	cmd := &cobra.Command{
		Use: "logs THREAD", Short: "Print a thread's timeline", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := a.connect(cmd)
			if err != nil {
				return err
			}
			timelines, err := c.Timelines(cmd.Context())
			if err != nil {
				return err
			}
			out := bufio.NewWriter(cmd.OutOrStdout())
			return timelines.Events(cmd.Context(), c.Namespace, args[0], q, timelineclient.Handler{
				CaughtUp: out.Flush,
				Event: func(e event.Event) error {
					_, err := out.Write(append(e.AppendJSON(out.AvailableBuffer()), '\n'))
					return err
				},
			})
		},
	}
	cmd.Flags().BoolVarP(&q.Follow, "follow", "f", false, "Wait for more")
	cmd.Flags().Int64Var(&q.After, "after", 0, "Start after this sequence number")
	cmd.Flags().Int64Var(&q.Tail, "tail", 0, "Start this far before the end")
	cmd.Flags().StringP("output", "o", "json", "json")
	return cmd
}
