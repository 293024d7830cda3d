// Package threads tests the whole path, from kubectl to a bridge and back, on the dev cluster.
package threads

import (
	"os"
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

func TestThreads(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Threads")
}

var _ = BeforeSuite(func() { cluster = harness.Start(devcluster.Options{}) })

var _ = BeforeEach(func() { ns = cluster.Namespace() })

func readFile(path string) (string, error) {
	content, err := os.ReadFile(path)
	return string(content), err
}
