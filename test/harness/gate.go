package harness

import (
	"os"
	"path/filepath"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

// Gate gives an order that holds the puppet's turn until open is called.
func Gate() (order string, open func()) {
	path := filepath.Join(ginkgo.GinkgoT().TempDir(), "gate")
	return "await " + path, func() {
		ginkgo.GinkgoHelper()
		gomega.Expect(os.WriteFile(path, nil, 0o600)).To(gomega.Succeed())
	}
}
