package cli

import "github.com/spf13/cobra"

func (a *app) newUICommand() *cobra.Command { return &cobra.Command{Use: "ui", Hidden: true} }
