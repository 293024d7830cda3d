package bridgepod_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/hack/checkout"
)

// TestMain builds the program from source that the test cache would not know by itself.
var _ = BeforeSuite(func() { Expect(checkout.Root()).To(BeADirectory()) })

func TestPod(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Pod")
}
