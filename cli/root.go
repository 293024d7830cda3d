// Package cli is the kubectl plugin.
package cli

import (
	"fmt"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"bobbin.dev/bobbin/cli/cluster"
	timelineclient "bobbin.dev/bobbin/timeline/client"
)

// app is what the commands share.
type app struct {
	kube      *genericclioptions.ConfigFlags
	timelines timelineclient.Options
}

// NewCommand returns the plugin's root command.
func NewCommand() *cobra.Command {
	a := &app{kube: genericclioptions.NewConfigFlags(true)}
	root := &cobra.Command{
		Use:          "kubectl-bobbin",
		Short:        "Work with coding agents that Bobbin runs",
		Annotations:  map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl bobbin"},
		SilenceUsage: true,
	}
	flags := root.PersistentFlags()
	a.kube.AddFlags(flags)
	flags.StringVar(&a.timelines.SystemNamespace, "bobbin-namespace", os.Getenv("BOBBIN_NAMESPACE"),
		"The namespace that Bobbin is installed in, if it is not found by itself ($BOBBIN_NAMESPACE)")
	flags.StringVar(&a.timelines.API, "bobbin-api", os.Getenv("BOBBIN_API"),
		`The timeline API's https URL, or "proxy" to go through the API server ($BOBBIN_API)`)
	root.AddCommand(a.newLogsCommand(), newAssembleCommand())
	return root
}

func (a *app) connect(cmd *cobra.Command) (*cluster.Cluster, error) {
	log.SetLogger(logr.Discard())
	config, err := a.kube.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	namespace, _, err := a.kube.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, err
	}
	c, err := cluster.New(config, namespace, a.timelines)
	if err == nil {
		c.Waiting = func(why error) { fmt.Fprintf(cmd.ErrOrStderr(), "waiting: %v\n", why) }
	}
	return c, err
}
