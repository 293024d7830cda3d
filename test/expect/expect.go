// Package expect has what Ginkgo suites need beyond Gomega. Import it with a dot, as Gomega is.
package expect

import (
	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

// Must returns the value of a call, and fails the spec if the call failed.
func Must[T any](value T, err error) T {
	ginkgo.GinkgoHelper()
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return value
}
