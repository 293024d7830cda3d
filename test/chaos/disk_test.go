//go:build e2e

package chaos

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/bridgepod/layout"
	. "bobbin.dev/bobbin/test/expect"
	"bobbin.dev/bobbin/test/harness"
)

const ownMountsVar = "CHAOS_OWN_MOUNTS"

// withOwnMounts runs a spec in a copy of this program whose mounts no other process sees.
func withOwnMounts(spec func(SpecContext)) func(SpecContext) {
	return func(ctx SpecContext) {
		if os.Getenv(ownMountsVar) != "" {
			spec(ctx)
			return
		}
		inner := exec.CommandContext(ctx, "unshare", "--map-root-user", "--mount", "--propagation=private", Must(os.Executable()),
			"-ginkgo.fail-on-empty", "-ginkgo.no-color", "-ginkgo.focus", regexp.QuoteMeta(CurrentSpecReport().LeafNodeText))
		inner.Env, inner.Stdout, inner.Stderr = append(os.Environ(), ownMountsVar+"=1"), GinkgoWriter, GinkgoWriter
		Expect(inner.Run()).To(Succeed())
	}
}

// shrink moves a folder that nothing is writing to onto a small file system of its own.
func shrink(dir, size string) {
	GinkgoHelper()
	files := Must(os.OpenRoot(dir))
	defer files.Close()
	Expect(syscall.Mount("tmpfs", dir, "tmpfs", 0, "size="+size)).To(Succeed())
	DeferCleanup(syscall.Unmount, dir, syscall.MNT_DETACH)
	Expect(os.CopyFS(dir, files.FS())).To(Succeed())
}

// fill takes all the room in a folder's file system, until free is called.
func fill(dir string) (free func()) {
	GinkgoHelper()
	filler, zeros := Must(os.Create(filepath.Join(dir, "filler"))), Must(os.Open("/dev/zero"))
	defer zeros.Close()
	defer filler.Close()
	_, err := io.Copy(filler, zeros)
	Expect(err).To(MatchError(syscall.ENOSPC))
	return func() { Expect(os.Remove(filler.Name())).To(Succeed()) }
}

func journalDir(sidecar int) string {
	GinkgoHelper()
	_, value, _ := bytes.Cut(Must(os.ReadFile(fmt.Sprintf("/proc/%d/environ", sidecar))), []byte(layout.ConfigVar+"="))
	value, _, _ = bytes.Cut(value, []byte{0})
	var config layout.Sidecar
	Expect(json.Unmarshal(value, &config)).To(Succeed())
	return config.JournalDir
}

func sizeOf(dir string) (size int64) {
	for _, entry := range Must(os.ReadDir(dir)) {
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}

// printed is the length of all commands' output.
func printed(events []event.Event) (length int) {
	for _, item := range harness.Bodies[event.Item](events, event.TypeItemCompleted) {
		if item.AggregatedOutput != nil {
			length += len(*item.AggregatedOutput)
		}
	}
	return length
}

var _ = Describe("A full disk", Label("disk"), func() {
	It("under the store shows as a condition, slows the bridges and drops nothing", withOwnMounts(func(ctx SpecContext) {
		cluster := start(ctx, 0)
		cluster.StopManager()
		shrink(cluster.DataDir, "128m")
		Expect(cluster.StartManager(ctx)).To(Succeed())
		ns := cluster.Namespace()
		load := startWorkload(ns, 1, 2)

		// This thread prints more than its journal holds.
		const commands, each = 70, 4_000_000
		gate, open := harness.Gate()
		done := filepath.Join(GinkgoT().TempDir(), "done")
		ns.ProviderOf("own", "puppet", "")
		ns.Thread("loud", "own", "", gate+"\n"+strings.Repeat(fmt.Sprintln("big", each), commands)+strings.Repeat("items 1000\n", 20)+"sh touch "+done)
		ns.Reason("loud", "AgentWorking")
		journal := journalDir(Must(cluster.ContainerPID(ns.Name, ns.Status("loud").Claim, "sidecar")))

		free := fill(cluster.DataDir)
		Eventually(func() string {
			return fmt.Sprint(harness.Get[v1alpha1.Provider](ns, "puppet").Status.Conditions)
		}).Should(And(ContainSubstring("StoreUnavailable"), ContainSubstring("disk is full")))
		ns.Thread("late", "own", "", "hello")
		open()
		Eventually(sizeOf).WithArguments(journal).Should(BeNumerically(">=", 256<<20))
		Consistently(func() string { return done }, 2*time.Second).ShouldNot(BeAnExistingFile())
		Expect(sizeOf(journal)).To(BeNumerically("<", 256<<20+2*each))

		free()
		load.awaitStreaming("a full disk")
		Expect(load.finish()).To(And(HaveLen(1), HaveKey("Completed")))
		Expect(ns.Ready("late").LastMessage).To(Equal("hello"))
		ns.Ready("loud")
		Expect(printed(ns.Timeline("loud"))).To(Equal(commands*each + 20*1000*len("total 0\n")))
		Eventually(func() string {
			return fmt.Sprint(harness.Get[v1alpha1.Provider](ns, "puppet").Status.Conditions)
		}).ShouldNot(ContainSubstring("StoreUnavailable"))
	}))

	Describe("under a journal", func() {
		var cluster *harness.Replicated
		var ns *harness.Namespace
		var pod, journal string
		sidecarLog := func() (string, error) { return cluster.ContainerLog(ns.Name, pod, "sidecar") }
		begin := func(ctx SpecContext) {
			cluster = start(ctx, 0)
			ns = cluster.Namespace()
			ns.Provider("puppet", "")
			ns.Thread("job", "puppet", "", "sh echo kept > file")
			pod = ns.Ready("job").Claim
			sidecar := Must(cluster.ContainerPID(ns.Name, pod, "sidecar"))
			journal = journalDir(sidecar)
			Expect(syscall.Kill(sidecar, syscall.SIGSTOP)).To(Succeed())
			shrink(journal, "8m")
			ns.Kill(pod, "sidecar")
			Eventually(sidecarLog).Should(MatchRegexp(`(?s)run started.*run started`))
		}

		It("slows the bridge while the manager is away, and drops nothing", withOwnMounts(func(ctx SpecContext) {
			begin(ctx)
			const commands, each = 12, 4_000_000
			gate, open := harness.Gate()
			done := filepath.Join(GinkgoT().TempDir(), "done")
			ns.FollowUp("job", v1alpha1.Turn{Name: "t2", Prompt: gate + "\n" + strings.Repeat(fmt.Sprintln("big", each), commands) + "sh touch " + done})
			ns.Reason("job", "AgentWorking")
			free := fill(journal)
			cluster.StopManager()
			open()
			Eventually(sidecarLog).Should(ContainSubstring("no space left on device"))
			Consistently(func() string { return done }, 2*time.Second).ShouldNot(BeAnExistingFile())

			Expect(cluster.StartManager(ctx)).To(Succeed())
			Expect(harness.Turns(ns.Ready("job"))).To(Equal([]string{"t1 Completed", "t2 Completed"}))
			Expect(printed(ns.Timeline("job"))).To(Equal(commands * each))

			free()
			Eventually(sizeOf).WithArguments(journal).Should(BeNumerically(">", sizeOf(journal)), "records go to the disk again")
		}))

		It("fails the running turn once if the sidecar dies too, and keeps the thread", withOwnMounts(func(ctx SpecContext) {
			begin(ctx)
			fill(journal)
			ns.FollowUp("job", v1alpha1.Turn{Name: "t2", Prompt: "count 1000000 1"})
			Eventually(ns.Status).WithArguments("job").Should(HaveField("LastMessage", ContainSubstring("1 2 3")))
			Eventually(sidecarLog).Should(ContainSubstring("no space left on device"))
			ns.Kill(pod, "sidecar")

			ns.Reason("job", "OutcomeUnknown")
			ns.FollowUp("job", v1alpha1.Turn{Name: "t3", Prompt: "sh cat file"})
			Expect(harness.Turns(ns.Ready("job"))).To(Equal([]string{"t1 Completed", "t2 Failed OutcomeUnknown", "t3 Completed"}))
			Expect(ns.Prompts("job")).To(HaveLen(3))
			messages := harness.Messages(ns.Timeline("job"))
			Expect(messages).To(HaveExactElements(counted(len(strings.Fields(messages[0]))), "kept"))
		}))
	})
})
