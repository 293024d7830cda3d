//go:build e2e

package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// patience is generous, since emulation is slow and only a failing spec waits it out.
const patience = 6 * time.Minute

var bobbin *installation

func TestE2E(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(patience)
	SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	RunSpecs(t, "A real node")
}

var _ = BeforeSuite(func() { bobbin = install(GinkgoTB(), Default) })

var _ = JustAfterEach(func() {
	if CurrentSpecReport().Failed() {
		GinkgoWriter.Println(bobbin.diagnosis())
	}
})
