package devcluster

import (
	"context"
	"fmt"
	"path/filepath"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

// Attach gives a Cluster for one that runs elsewhere, so only what goes through its API server works.
// kubeconfig is a value for KUBECONFIG. Of the options it takes Dir and BinDir.
func Attach(ctx context.Context, kubeconfig string, opts Options) (*Cluster, error) {
	c := &Cluster{opts: opts, Kubeconfig: kubeconfig, Manager: &Manager{}, Artifacts: map[string]Artifact{}}
	files := &clientcmd.ClientConfigLoadingRules{Precedence: filepath.SplitList(kubeconfig)}
	var err error
	c.Config, err = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(files, &clientcmd.ConfigOverrides{}).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	c.Clientset, err = kubernetes.NewForConfig(c.Config)
	if err != nil {
		return nil, fmt.Errorf("making a client: %w", err)
	}
	if err := c.makeDir(ctx); err != nil {
		return nil, err
	}
	return c, c.findAssets(ctx)
}
