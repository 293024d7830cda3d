package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/cli/cluster"
	"bobbin.dev/bobbin/cli/term"
	bobbin "bobbin.dev/bobbin/client"
)

func listProviders(cmd *cobra.Command, c *cluster.Cluster, all bool, names []string) (providers []cluster.Provider, err error) {
	list := &v1alpha1.ProviderList{}
	switch {
	case len(names) > 0:
		list.Items = make([]v1alpha1.Provider, 1)
		err = c.Get(cmd.Context(), c.Key(names[0]), &list.Items[0])
	case all:
		err = c.List(cmd.Context(), list)
	default:
		err = c.List(cmd.Context(), list, client.InNamespace(c.Namespace))
	}
	bobbin.SortProviders(list.Items)
	for i := range list.Items {
		providers = append(providers, cluster.DescribeProvider(&list.Items[i]))
	}
	return providers, err
}

func (a *app) newProvidersCommand() *cobra.Command {
	var out output
	var all bool
	cmd := &cobra.Command{
		Use: "providers", Short: "List the agents that threads can use, and their health", Args: cobra.NoArgs,
		RunE: a.run(func(cmd *cobra.Command, c *cluster.Cluster, _ []string) error {
			providers, err := listProviders(cmd, c, all, nil)
			if err != nil {
				return err
			}
			return out.print(cmd, providers, func() error {
				table := term.NewTable(cmd.OutOrStdout(), "NAME", "READY", "HEALTH", "VERSION", "PODS", "CEILING", "MODELS", "DISPLAY NAME", "DEFAULT", "USED", "MESSAGE")
				for _, p := range providers {
					var health v1alpha1.Health
					if p.Health != nil {
						health = *p.Health
					}
					if all {
						p.Name = p.Namespace + "/" + p.Name
					}
					if !p.Ready {
						p.Degraded = because(p.Reason, p.Message)
					}
					table.Row(p.Name, p.Ready, health.Status, health.Version, fmt.Sprint(p.ReadyPods, "/", p.Pods), p.Modes[len(p.Modes)-1], len(p.Models),
						p.Display.Name, p.Display.Default, mostUsed(p.AccountUsage), p.Degraded)
				}
				return table.Flush()
			})
		}),
	}
	cmd.Flags().BoolVarP(&all, "all-namespaces", "A", false, "Cover every namespace")
	out.bind(cmd)
	return cmd
}

// mostUsed gives the share of the allowance that is nearest its end.
func mostUsed(usage *v1alpha1.AccountUsage) string {
	if usage == nil || len(usage.Windows) == 0 {
		return ""
	}
	return fmt.Sprint(slices.MaxFunc(usage.Windows, func(a, b v1alpha1.UsageWindow) int { return cmp.Compare(a.UsedPercent, b.UsedPercent) }).UsedPercent, "%")
}

func (a *app) newModelsCommand() *cobra.Command {
	type model struct {
		Provider string `json:"provider"`
		v1alpha1.Model
	}
	var out output
	cmd := &cobra.Command{
		Use: "models [PROVIDER]", Short: "List the models that a thread may name", Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.firstName("Provider"),
		RunE: a.run(func(cmd *cobra.Command, c *cluster.Cluster, args []string) error {
			providers, err := listProviders(cmd, c, false, args)
			if err != nil {
				return err
			}
			var models []model
			for _, provider := range providers {
				for _, offered := range provider.Models {
					models = append(models, model{provider.Name, offered})
				}
			}
			return out.print(cmd, models, func() error {
				table := term.NewTable(cmd.OutOrStdout(), "PROVIDER", "MODEL", "NAME", "DEFAULT", "REASONING")
				for _, m := range models {
					table.Row(m.Provider, m.ID, m.DisplayName, m.Default, strings.Join(m.ReasoningLevels, ","))
				}
				return table.Flush()
			})
		}),
	}
	out.bind(cmd)
	return cmd
}
