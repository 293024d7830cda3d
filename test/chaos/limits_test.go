//go:build e2e

package chaos

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	. "bobbin.dev/bobbin/test/expect"
	"bobbin.dev/bobbin/test/harness"
)

// peakMiB is the most memory that a process has had.
func peakMiB(pid int, err error) int {
	GinkgoHelper()
	status := Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", Must(pid, err))))
	return Must(strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s+(\d+) kB`).FindSubmatch(status)[1]))) >> 10
}

// send has the puppet send deltas that no prompt could hold, a line each, and gives the thread's events.
func send(ns *harness.Namespace, thread string, deltas []string) []event.Event {
	GinkgoHelper()
	file := filepath.Join(GinkgoT().TempDir(), "lines")
	ns.Thread(thread, "puppet", "", fmt.Sprintf("await %s\nsh cat %[1]s > /proc/$PPID/fd/1\nstill here", file))
	ns.Reason(thread, "AgentWorking")
	lines, id := Must(os.Create(file+".new")), ns.Status(thread).ThreadID
	for _, delta := range deltas {
		Must(fmt.Fprintf(lines, `{"jsonrpc":"2.0","method":"thread/delta","params":{"threadId":%q,"deltas":[%s]}}`+"\n", id, delta))
	}
	Expect(lines.Close()).To(Succeed())
	Expect(os.Rename(lines.Name(), file)).To(Succeed())
	Expect(ns.Ready(thread).LastMessage).To(Equal("still here"))
	return ns.Timeline(thread)
}

func warnings(events []event.Event) []event.Warning {
	return harness.Bodies[event.Warning](events, event.TypeWarning)
}

// opens gives deltas that open items of about a size, and then one that closes each.
func opens(count, size int) (deltas []string) {
	for i := range count {
		deltas = append(deltas, fmt.Sprintf(`{"kind":"item.open","key":{"providerItemId":"open-%d"},"item":{"type":"command","cwd":"","command":"%s"}}`, i, strings.Repeat("x", size)))
	}
	for i := range count {
		deltas = append(deltas, fmt.Sprintf(`{"kind":"item.close","key":{"providerItemId":"open-%d"},"status":"completed","item":{"type":"command","cwd":"","command":"x"}}`, i))
	}
	return deltas
}

// paddedScript is a bridge of any size.
func paddedScript(program string, size int64) io.ReaderAt {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "bridge")
	Expect(os.WriteFile(path, []byte("#!/bin/sh\nexec "+program+"\n"+strings.Repeat("#\n", 500)), 0o600)).To(Succeed())
	Expect(os.Truncate(path, size)).To(Succeed())
	file := Must(os.Open(path))
	DeferCleanup(file.Close)
	return file
}

var _ = Describe("Within the memory that the manifests allow, and a minute each", Ordered, ContinueOnFailure, Label("limits"), func() {
	var cluster *harness.Replicated
	var ns *harness.Namespace
	BeforeAll(func(ctx SpecContext) { cluster = start(ctx, 0) })
	BeforeEach(func() {
		ns = cluster.Namespace()
		ns.Create(ns.Artifacts["puppet"].Object(ns.Name))
		ns.ProviderOf("puppet", "puppet", "")
	})
	AfterEach(func() {
		manager, sidecar := peakMiB(cluster.ManagerPID()), 0
		for _, pod := range ns.Pods() {
			if pid, err := cluster.ContainerPID(ns.Name, pod.Name, "sidecar"); err == nil {
				sidecar = max(sidecar, peakMiB(pid, nil))
			}
		}
		AddReportEntry("Peak memory", fmt.Sprintf("manager %d MiB so far, sidecar %d MiB", manager, sidecar))
		Expect(manager).To(BeNumerically("<", 2048))
		Expect(sidecar).To(BeNumerically("<", 512))
	})
	minute := SpecTimeout(time.Minute)

	It("a line, an item and JSON are taken up to their limits, and set aside past them", func(SpecContext) {
		nested := func(depth int) string {
			return `delta {"kind":"item.close","key":{"providerItemId":"deep"},"status":"completed","item":{"type":"tool","tool":"t","args":` +
				strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) + "}}"
		}
		const longest = 64<<20 - 1000
		ns.Thread("job", "puppet", "", fmt.Sprint("big ", longest), fmt.Sprint("junk ", 64<<20+1), nested(256), nested(257), nested(5000), "still here")
		Expect(ns.Ready("job").LastMessage).To(Equal("still here"))

		events := ns.Timeline("job")
		items := harness.Bodies[event.Item](events, event.TypeItemCompleted)
		Expect(strings.Count(*items[0].AggregatedOutput, "x")).To(Equal(longest))
		Expect(harness.Bodies[event.SystemError](events, event.TypeSystemError)).To(ConsistOf(HaveField("Code", "provider_line_dropped")))
		Expect(harness.Bodies[event.Unhandled](events, event.TypeUnhandled)).To(And(HaveLen(2), HaveEach(HaveField("Reason", ContainSubstring("256")))))
	}, minute)

	It("open items are tracked up to their limits, and one past them is named", func(SpecContext) {
		Expect(warnings(send(ns, "many", opens(4096, 1)))).To(BeEmpty())
		Expect(warnings(send(ns, "too-many", opens(4097, 1)))).To(ConsistOf(HaveField("Summary", ContainSubstring("More than 4096 items"))))
		Expect(warnings(send(ns, "large", opens(64, 1<<20-200)))).To(BeEmpty())
		Expect(warnings(send(ns, "too-large", opens(64, 1<<20)))).To(ConsistOf(HaveField("Summary", ContainSubstring("64 MiB are open"))))
	}, minute)

	It("streamed text is gathered up to its limit, and past it is only in its deltas", func(SpecContext) {
		stream := func(thread string, extra string) (events []event.Event, streamed, gathered int) {
			const text = `{"kind":"item.textDelta","key":{"channel":"long"},"channel":"agentMessage","text":"%s"}`
			deltas := slices.Repeat([]string{fmt.Sprintf(text, strings.Repeat("x", 64<<10))}, 1024)
			events = send(ns, thread, append(deltas, fmt.Sprintf(text, extra), `{"kind":"item.textClose","key":{"channel":"long"},"channel":"agentMessage"}`))
			for _, e := range events {
				streamed += len(e.Delta)
			}
			return events, streamed, len(harness.Messages(events)[0])
		}
		events, streamed, gathered := stream("whole", "")
		Expect(warnings(events)).To(BeEmpty())
		Expect([]int{streamed, gathered}).To(HaveEach(64 << 20))

		events, streamed, gathered = stream("cut", "x")
		Expect(warnings(events)).To(ConsistOf(HaveField("Summary", ContainSubstring("more than 64 MiB of text"))))
		Expect(streamed).To(Equal(64<<20 + 1))
		Expect(gathered).To(BeNumerically("~", 64<<20, 1<<20))
	}, minute)

	It("a prompt by reference is delivered up to its limit, and refused past it", func(SpecContext) {
		longest := strings.Repeat("x", 1<<20)
		ns.Kubectl(longest, "bobbin", "run", "job", "--wait=false")
		ns.Ready("job")
		Expect(ns.Prompts("job")).To(HaveExactElements(HaveLen(len(longest))))
		output, err := ns.TryKubectl(longest+"x", "bobbin", "run", "longer")
		Expect(err).To(HaveOccurred())
		Expect(output).To(ContainSubstring("limit of 1 MiB"))
	}, minute)

	It("an artifact runs up to its limit, and is refused past it", func(SpecContext) {
		const largest = 256 << 20
		echo := filepath.Join(cluster.Root, "bin/bridges/echo")
		declare := func(name string, size int64, announced bool) {
			file, digest := paddedScript(echo, size), sha256.New()
			Must(io.Copy(digest, io.NewSectionReader(file, 0, size)))
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if announced {
					w.Header().Set("Content-Length", fmt.Sprint(size))
				}
				_, _ = io.Copy(w, io.NewSectionReader(file, 0, size))
			}))
			DeferCleanup(server.Close)
			object := &v1alpha1.BridgeArtifact{Spec: v1alpha1.BridgeArtifactSpec{PluginID: "test", Digest: fmt.Sprintf("sha256:%x", digest.Sum(nil))}}
			object.Name, object.Spec.Source.HTTP = name, &v1alpha1.HTTPSource{URL: server.URL}
			ns.Create(object)
		}
		for name, announced := range map[string]bool{"announced": true, "chunked": false} {
			declare(name, largest+1, announced)
			Eventually(func() string {
				return harness.Condition(harness.Get[v1alpha1.BridgeArtifact](ns, name).Status.CommonStatus, v1alpha1.ConditionStalled).Message
			}).Should(ContainSubstring("larger than 256 MiB"))
		}
		declare("largest", largest, true)
		ns.ProviderOf("largest", "largest", "")
		ns.Thread("job", "largest", "", "it runs")
		Expect(ns.Ready("job").LastMessage).To(Equal("it runs"))
	}, minute)

	It("flooding pods starve no other pod", func(SpecContext) {
		floods := map[string]string{"small": "count 2000000000", "large": strings.Repeat("big 4000000\n", 5000)}
		for name, orders := range floods {
			ns.Thread(name, "puppet", "", orders)
			ns.Reason(name, "AgentWorking")
		}
		ns.Thread("quiet", "puppet", "", "hello")
		ns.Ready("quiet")
		before := map[string]int64{"small": ns.Status("small").LastSequence, "large": ns.Status("large").LastSequence}
		began := time.Now()
		for i := range 10 {
			ns.FollowUp("quiet", v1alpha1.Turn{Name: fmt.Sprint("turn", i), Prompt: "count 20"})
			Expect(ns.Ready("quiet").LastMessage).To(Equal(counted(20)))
		}
		AddReportEntry("A turn beside the floods", (time.Since(began) / 10).String())
		for name := range floods {
			Eventually(ns.Status).WithArguments(name).Should(HaveField("LastSequence", BeNumerically(">", before[name])))
			Expect(harness.Turns(ns.Status(name))).To(Equal([]string{"t1 Running"}))
		}
	}, minute)
})
