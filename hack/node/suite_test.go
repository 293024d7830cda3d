package node_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/hack/devcluster"
)

func TestNode(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	RunSpecs(t, "Node")
}

var cluster *devcluster.Cluster

var _ = BeforeSuite(func(ctx SpecContext) {
	bin := GinkgoT().TempDir()
	Expect(os.WriteFile(filepath.Join(bin, "from-image"), []byte("#!/bin/sh\necho from bin\n"), 0o700)).To(Succeed())
	var err error
	cluster, err = devcluster.Start(ctx, devcluster.Options{NoBobbin: true, BinDir: bin})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(cluster.Stop)
})
