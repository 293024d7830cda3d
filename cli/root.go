// Package cli is the kubectl plugin.
package cli

import "github.com/spf13/cobra"

// NewCommand returns the plugin's root command.
func NewCommand() *cobra.Command {
	root := &cobra.Command{
		Use:          "kubectl-bobbin",
		Short:        "Work with coding agents that Bobbin runs",
		Annotations:  map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl bobbin"},
		SilenceUsage: true,
	}
	root.AddCommand(newAssembleCommand())
	return root
}
