// Package providers tests artifacts, pods, pools and rollouts on the dev cluster.
package providers

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/hack/devcluster"
	"bobbin.dev/bobbin/test/harness"
)

var (
	cluster *harness.Cluster
	ns      *harness.Namespace
)

func TestProviders(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Providers")
}

var _ = BeforeSuite(func() { cluster = harness.Start(devcluster.Options{}) })

var _ = BeforeEach(func() { ns = cluster.Namespace() })
