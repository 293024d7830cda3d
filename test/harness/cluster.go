// Package harness drives a dev cluster from Ginkgo suites. Its helpers fail the spec when they fail.
package harness

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/go-logr/logr"
	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/hack/checkout"
	"bobbin.dev/bobbin/hack/devcluster"
)

// Patience is how long Eventually waits. It is generous, since only a failing spec waits it out.
const Patience = 60 * time.Second

// Cluster is a dev cluster with an administrator's client. Its artifacts include "puppet" (test/puppet).
type Cluster struct {
	*devcluster.Cluster
	Client client.WithWatch
	// DSN is set if the store is in PostgreSQL.
	DSN string
}

// Start starts a cluster that stops with the node that called, such as BeforeSuite.
func Start(options devcluster.Options) *Cluster {
	ginkgo.GinkgoHelper()
	if os.Getenv("GOMEGA_DEFAULT_EVENTUALLY_TIMEOUT") == "" {
		gomega.SetDefaultEventuallyTimeout(Patience)
	}
	gomega.SetDefaultEventuallyPollingInterval(25 * time.Millisecond)
	c, err := New(context.Background(), options)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	ginkgo.DeferCleanup(c.Stop)
	return c
}

// New starts a cluster outside Ginkgo. The caller stops it.
func New(ctx context.Context, options devcluster.Options) (*Cluster, error) {
	log.SetLogger(logr.Discard())
	started, err := devcluster.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Cluster: started}
	c.Client, err = NewClient(c.Config)
	if err == nil {
		err = c.addPuppet(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func (c *Cluster) addPuppet(ctx context.Context) error {
	path := filepath.Join(c.Dir, "puppet")
	if err := checkout.BuildProgram(ctx, "./test/puppet", path); err != nil {
		return err
	}
	file, err := os.ReadFile(path)
	if err == nil {
		c.Artifacts["puppet"], err = c.Push(ctx, "puppet", file)
	}
	return err
}

// NewClient knows Bobbin's kinds and the built-in ones, and has no rate limit.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.QPS = -1
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}
