package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// newOptionsCommand keeps kubectl's many flags out of each command's help, as kubectl does.
func (a *app) newOptionsCommand(root *cobra.Command) *cobra.Command {
	flags := root.PersistentFlags()
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Name != "namespace" && flag.Name != "context" })
	root.SetUsageTemplate(root.UsageTemplate() + `Use "kubectl bobbin options" for the flags that every command takes.` + "\n")
	return &cobra.Command{
		Use: "options", Short: "List the flags that every command takes", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = false })
			_, err := fmt.Fprint(cmd.OutOrStdout(), flags.FlagUsages())
			return err
		},
	}
}
