// Package services tests skills, native roots and AI services through Threads, on the dev cluster.
package services

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/hack/devcluster"
	"bobbin.dev/bobbin/test/harness"
)

var (
	cluster *harness.Cluster
	ns      *harness.Namespace
)

func TestServices(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Skills and services")
}

var _ = BeforeSuite(func() { cluster = harness.Start(devcluster.Options{}) })

var _ = BeforeEach(func() { ns = cluster.Namespace() })

func createArtifact(name string, runtime v1alpha1.ArtifactRuntime, file []byte) {
	GinkgoHelper()
	pushed, err := cluster.Push(context.Background(), name, file)
	Expect(err).NotTo(HaveOccurred())
	object := pushed.Object(ns.Name)
	object.Spec.Runtime = runtime
	ns.Create(object)
}

func title(thread string) func() string { return func() string { return ns.Status(thread).Title } }
