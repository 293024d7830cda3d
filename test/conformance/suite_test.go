// Package conformance_test puts the project's own bridges through kubectl bobbin conformance.
package conformance_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestConformance(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Conformance of the bridges")
}

func buildBridge(name string) string {
	GinkgoHelper()
	program := filepath.Join(GinkgoT().TempDir(), name)
	output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, "../../bridges/"+name).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return program
}
