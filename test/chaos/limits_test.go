//go:build e2e

package chaos

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/test/harness"
)

// peakMiB is the most memory that a process has had.
func peakMiB(pid int, err error) int {
	GinkgoHelper()
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", must(pid, err))))
	return must(strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s+(\d+) kB`).FindSubmatch(status)[1]))) >> 10
}

var _ = It("takes output at its limits and refuses what is past them, within the memory that the manifests allow", Label("limits"), func(ctx SpecContext) {
	cluster := start(ctx, 0)
	ns := cluster.Namespace()
	ns.Provider("puppet", "")
	nested := func(depth int) string {
		return `delta {"kind":"item.close","key":{"providerItemId":"deep"},"status":"completed","item":{"type":"tool","tool":"t","args":` +
			strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) + "}}"
	}
	ns.Thread("job", "puppet", "", "big 66000000", "junk 68000000", nested(200), nested(5000), "still here")
	status := ns.Ready("job")
	Expect(status.LastMessage).To(Equal("still here"))

	events := ns.Timeline("job")
	items := harness.Bodies[event.Item](events, event.TypeItemCompleted)
	Expect(strings.Count(*items[0].AggregatedOutput, "x")).To(Equal(66000000))
	Expect(harness.Bodies[event.SystemError](events, event.TypeSystemError)).To(ConsistOf(HaveField("Code", "provider_line_dropped")))
	Expect(harness.Bodies[event.Unhandled](events, event.TypeUnhandled)).To(HaveLen(1))

	manager, sidecar := peakMiB(cluster.ManagerPID()), peakMiB(cluster.ContainerPID(ns.Name, status.Claim, "sidecar"))
	AddReportEntry("Peak memory", fmt.Sprintf("manager %d MiB, sidecar %d MiB", manager, sidecar))
	Expect(manager).To(BeNumerically("<", 2048))
	Expect(sidecar).To(BeNumerically("<", 512))
})
