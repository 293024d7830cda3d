package nodehost_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestNodeHost(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "NodeHost")
}
