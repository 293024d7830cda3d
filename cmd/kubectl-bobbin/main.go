// Command kubectl-bobbin is Bobbin's kubectl plugin.
package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"bobbin.dev/bobbin/cli"
)

func main() {
	root := cli.NewCommand()
	// kubectl asks a program of this name, which may be a link to this one, to complete a plugin's words.
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl_complete-") {
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
	}
	os.Exit(cli.Execute(context.Background(), root))
}
