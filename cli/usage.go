package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"bobbin.dev/bobbin/cli/cluster"
	"bobbin.dev/bobbin/cli/term"
)

func (a *app) newUsageCommand() *cobra.Command {
	var flags historyFlags
	cmd := &cobra.Command{
		Use:     "usage",
		Short:   "Add up tokens and cost by namespace and model, deleted threads included",
		Example: "  kubectl bobbin usage -A --since 2027-01-01",
		Args:    cobra.NoArgs,
		RunE: a.run(func(cmd *cobra.Command, c *cluster.Cluster, _ []string) error {
			threads, err := c.History(cmd.Context(), flags.all)
			if err != nil && len(threads) == 0 {
				return err
			}
			usage := cluster.SumUsage(threads, flags.since)
			return errors.Join(err, flags.out.print(cmd, usage, func() error {
				table := term.NewTable(cmd.OutOrStdout(), "NAMESPACE", "PROVIDER", "MODEL", "TURNS", "INPUT", "CACHED", "OUTPUT", "TOTAL", "COST")
				for _, u := range usage {
					cost := ""
					if u.Cost > 0 {
						cost = strings.TrimSpace(fmt.Sprintf("%.4f %s", u.Cost, u.Currency))
					}
					table.Row(u.Namespace, u.Provider, cmp.Or(u.Model, "(default)"), u.Turns,
						u.InputTokens, u.CachedInputTokens, u.OutputTokens, u.InputTokens+u.OutputTokens, cost)
				}
				return table.Flush()
			}))
		}),
	}
	flags.bind(cmd)
	return cmd
}
