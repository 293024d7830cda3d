package devcluster

import (
	"context"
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
	if c.Config, err = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(files, &clientcmd.ConfigOverrides{}).ClientConfig(); err != nil {
		return nil, err
	}
	if c.Clientset, err = kubernetes.NewForConfig(c.Config); err != nil {
		return nil, err
	}
	if err := c.makeDir(ctx); err != nil {
		return nil, err
	}
	return c, c.findAssets(ctx)
}
