// Command kubectl-bobbin is Bobbin's kubectl plugin.
package main

import (
	"os"

	"bobbin.dev/bobbin/cli"
)

func main() {
	if cli.NewCommand().Execute() != nil {
		os.Exit(1)
	}
}
