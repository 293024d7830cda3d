package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/cli/cluster"
	"bobbin.dev/bobbin/cli/term"
	"bobbin.dev/bobbin/timeline"
	"bobbin.dev/bobbin/timeline/api"
	timelineclient "bobbin.dev/bobbin/timeline/client"
)

func (a *app) newDiffCommand() *cobra.Command {
	var out output
	var stat, raw bool
	cmd := &cobra.Command{
		Use:   "diff THREAD",
		Short: "Print what an agent changed",
		Long: `Prints the difference between a git workspace, after its latest turn, and the
commit that was cloned. Without git, it prints the edits that the agent reported.`,
		Example:           "  kubectl bobbin diff fix-flake --raw | git apply",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.firstName("Thread"),
		RunE: a.run(func(cmd *cobra.Command, c *cluster.Cluster, args []string) error {
			changed, err := changes(cmd.Context(), c, threadName(args[0]))
			if err != nil {
				return err
			}
			err = out.print(cmd, changed, func() error { return printDiff(cmd, changed, stat, raw) })
			if err == nil && changed.DiffCut && !stat {
				err = fmt.Errorf("the diff was too long to store, and is not whole; %d files changed", changed.FilesChanged)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&stat, "stat", false, "List the files, with how many lines were added and removed")
	cmd.Flags().BoolVar(&raw, "raw", false, "Leave control characters as they are; not for a terminal")
	out.bind(cmd)
	return cmd
}

func printDiff(cmd *cobra.Command, changed event.Workspace, stat, raw bool) error {
	w, diff := cmd.OutOrStdout(), changed.Diff
	switch {
	case changed.FilesChanged == 0:
		notef(cmd, "nothing has changed")
	case stat:
		table := term.NewTable(w, "FILE", "ADDED", "REMOVED")
		for _, change := range changed.Changes {
			table.Row(change.Path, change.Added, change.Removed)
		}
		return table.Flush()
	case !raw || term.IsTerminal(w):
		if term.Text(diff) != diff {
			notef(cmd, "control characters are shown as symbols; --raw keeps them in a file or a pipe")
		}
		diff = term.ColoursFor(w).Diff(diff)
	}
	_, err := io.WriteString(w, diff)
	return err
}

func changes(ctx context.Context, c *cluster.Cluster, thread string) (changed event.Workspace, err error) {
	timelines, err := c.Timelines(ctx)
	if err != nil {
		return changed, err
	}
	if latest, err := timelines.Latest(ctx, c.Namespace, thread, event.TypeWorkspace); err != nil {
		return changed, err
	} else if latest != nil {
		return event.Decode[event.Workspace](*latest)
	}
	var diff strings.Builder
	places := map[string]int{}
	add := func(change event.Change) {
		if _, known := places[change.Path]; !known {
			places[change.Path], changed.Changes = len(places), append(changed.Changes, event.WorkspaceChange{Path: change.Path})
		}
		counts := &changed.Changes[places[change.Path]]
		added, removed := timeline.CountLines(change.Diff)
		counts.Added, counts.Removed = counts.Added+added, counts.Removed+removed
		if !strings.HasPrefix(change.Diff, "--- ") && !strings.HasPrefix(change.Diff, "diff ") {
			fmt.Fprintf(&diff, "--- a/%s\n+++ b/%[1]s\n", strings.TrimPrefix(change.Path, "/"))
		}
		if change.Diff != "" {
			diff.WriteString(strings.TrimSuffix(change.Diff, "\n") + "\n")
		}
	}
	err = timelines.Events(ctx, c.Namespace, thread, api.Query{Types: []string{string(event.TypeItemCompleted)}}, timelineclient.Handler{
		Event: func(e event.Event) error {
			if e.ItemType != event.ItemFileChange || e.Status != timeline.Completed {
				return nil
			}
			item, err := event.Decode[event.Item](e)
			for _, change := range item.Changes {
				add(change)
			}
			return err
		},
	})
	changed.Diff, changed.FilesChanged = diff.String(), len(places)
	return changed, err
}
