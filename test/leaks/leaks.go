// Package leaks fails a Ginkgo suite that leaves goroutines behind.
package leaks

import (
	"testing"

	"go.uber.org/goleak"
)

// Verify runs the tests, and fails if goroutines are left afterwards. Call it from TestMain.
func Verify(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/onsi/ginkgo/v2/internal/interrupt_handler.(*InterruptHandler).registerForInterrupts.func2"))
}
