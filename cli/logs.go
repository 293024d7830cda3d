package cli

import (
	"bufio"
	"context"
	"io"

	"github.com/spf13/cobra"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/cli/cluster"
	"bobbin.dev/bobbin/cli/term"
	"bobbin.dev/bobbin/timeline"
	"bobbin.dev/bobbin/timeline/api"
	timelineclient "bobbin.dev/bobbin/timeline/client"
)

// followRows is how much of the past a follow shows first.
const followRows = 100

func (a *app) newLogsCommand() *cobra.Command {
	var q api.Query
	var out output
	var view term.View
	var tail int64
	cmd := &cobra.Command{
		Use:   "logs THREAD",
		Short: "Print a thread's timeline",
		Long: `Prints what was said and done in a thread, which may have been deleted. THREAD
is a name or a thread id. With -o json it prints the stored events, one a line.
A follow carries on through restarts of the manager, with no gap or repeat.`,
		Example:           "  kubectl bobbin logs fix-flake -f\n  kubectl bobbin logs fix-flake -o json --after 120",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.firstName("Thread"),
		RunE: a.run(func(cmd *cobra.Command, c *cluster.Cluster, args []string) error {
			ctx, name := cmd.Context(), threadName(args[0])
			if out.isText() && q.Follow && !cmd.Flags().Changed("tail") && !cmd.Flags().Changed("after") {
				tail = followRows
			}
			switch {
			case tail == 0:
				stored, err := c.Stored(ctx, c.Namespace, name)
				if err != nil {
					return err
				}
				name = stored.ID
				q.After = stored.LastSequence
			case tail > 0 && out.isText():
				q.TailRows = tail
			case tail > 0:
				q.Tail = tail
			}
			if !out.isText() {
				return writeEvents(ctx, c, name, q, cmd.OutOrStdout(), out.format)
			}
			printer := newPrinter(cmd.OutOrStdout(), c, view)
			defer func() { _ = printer.EndLine() }()
			return c.Rows(ctx, c.Key(name), q, timelineclient.RowHandler{Rows: func(rows []timeline.Row, _ bool) error { return printer.Print(rows) }})
		}),
	}
	cmd.Flags().BoolVarP(&q.Follow, "follow", "f", false, "Wait for more, until the Thread is deleted")
	cmd.Flags().Int64Var(&q.After, "after", 0, "Start after the event with this sequence number")
	cmd.Flags().Int64Var(&tail, "tail", -1, "Start at the prompt before this many rows, or with -o this many events, from the end; -1 is all, but 100 rows for -f")
	out.bind(cmd)
	bindView(cmd, &view)
	return cmd
}

func writeEvents(ctx context.Context, c *cluster.Cluster, thread string, q api.Query, w io.Writer, format string) error {
	out := bufio.NewWriterSize(w, 64<<10)
	defer out.Flush()
	return c.Events(ctx, c.Key(thread), q, timelineclient.Handler{
		CaughtUp: out.Flush,
		Event: func(e event.Event) error {
			if format == formatYAML {
				_, _ = out.WriteString("---\n") // the next write reports a failure
			}
			return writeEncoded(out, format, e.AppendJSON(out.AvailableBuffer()))
		},
	})
}
