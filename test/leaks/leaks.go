// Package leaks fails a Ginkgo suite that leaves goroutines behind.
package leaks

import (
	"testing"

	"go.uber.org/goleak"
)

// Verify is the whole of a TestMain.
func Verify(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/onsi/ginkgo/v2/internal/interrupt_handler.(*InterruptHandler).registerForInterrupts.func2"))
}
