// Package conformance_test puts the project's own bridges through kubectl bobbin conformance.
package conformance_test

import (
	"context"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/hack/checkout"
)

func TestConformance(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Conformance of the bridges")
}

func buildBridge(name string) string {
	GinkgoHelper()
	program := filepath.Join(GinkgoT().TempDir(), name)
	Expect(checkout.BuildProgram(context.Background(), "./bridges/"+name, program)).To(Succeed())
	return program
}
