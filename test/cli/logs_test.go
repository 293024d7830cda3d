package cli

import (
	"context"
	"fmt"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/cli"
	"bobbin.dev/bobbin/test/harness"
	"bobbin.dev/bobbin/timeline/timelinetest"
)

var _ = Describe("logs", func() {
	BeforeEach(func() { everyKindProvider("") })

	It("prints the stored events, a tail of them, or rows", func() {
		ns.Thread("job", "puppet", "", "sh echo one", "two")
		last := ns.Ready("job").LastSequence
		var stored []byte
		for _, e := range ns.Timeline("job") {
			stored = append(e.AppendJSON(stored), '\n')
		}
		Expect(bobbin("logs", "job", "-o", "json")).To(Equal(string(stored)))
		Expect(bobbin("export", "thread/job", "-o", "ndjson")).To(Equal(string(stored)))
		Expect(parseEvents(bobbin("logs", "job", "-o", "json", "--tail", "3"), last-2)).To(HaveLen(3))
		Expect(parseEvents(bobbin("logs", "job", "-o", "json", "--after", "4"), 5)).To(HaveLen(int(last - 4)))
		Expect(bobbin("logs", "job", "--tail", "0")).To(BeEmpty())
		Expect(bobbin("logs", "job", "-o", "yaml", "--tail", "1")).To(And(HavePrefix("---\n"), ContainSubstring("state: Completed")))
		Expect(bobbin("logs", "job")).To(MatchRegexp(`(?s)› Prompt.*\$ Ran command echo one\n  one\n● one\n✓ Completed t1.*● two\n✓ Completed t2`))
		Expect(bobbin("logs", "job", "--collapse")).To(And(ContainSubstring("Worked 1 step"), Not(ContainSubstring("$ Ran"))))
		Expect(bobbin("logs", "job", "--tail", "1")).To(And(ContainSubstring("● two"), Not(ContainSubstring("one"))))
		Expect(bobbin("export", "job")).To(And(HavePrefix("# job\n"), ContainSubstring("> two")))
		Expect(refused(cli.ExitNotFound, "logs", "other")).To(ContainSubstring(`no thread "other"`))
		Expect(refused(cli.ExitUsage, "logs", "job", "-o", "wide")).To(ContainSubstring("text, json, yaml"))
	})

	It("follows across a crash of the manager, with no gap or repeat", func() {
		ns.Thread("job", "puppet", "", "count 200 10")
		follower := start("logs", "job", "-f", "-o", "json")
		Eventually(follower).Should(gbytes.Say("agentMessage/delta"))
		cluster.KillManager()
		Expect(cluster.StartManager(context.Background())).To(Succeed())
		Eventually(follower).Should(gbytes.Say(`system/turn/settled.*\n`))
		Expect(parseEvents(string(follower.Out.Contents()), 1)).To(HaveLen(int(ns.Ready("job").LastSequence)))
	})

	It("lets a stopped follower delay nobody, and miss nothing", func() {
		bobbin("run", "job", "hello")
		slow := start("logs", "job", "-f", "-o", "json")
		Eventually(slow).Should(gbytes.Say("system/turn/settled"))
		slow.Signal(syscall.SIGSTOP)
		bobbin("send", "job", strings.Repeat("big 1000000\n", 16), "--wait")
		slow.Signal(syscall.SIGCONT)
		Eventually(slow, harness.Patience, "200ms").Should(gbytes.Say(`system/turn/settled.*\n`))
		Expect(parseEvents(string(slow.Out.Contents()), 1)).To(HaveLen(int(ns.Ready("job").LastSequence)))
	})

	It("stores the end of a turn whose only follower has just left", func() {
		follower := start("run", "job", "almost\nsleep 300\ndone")
		Eventually(follower).Should(gbytes.Say("● almost"))
		follower.Kill().Wait()
		Expect(ns.Ready("job").LastMessage).To(Equal("done"))
		Expect(harness.Bodies[event.TurnSettled](parseEvents(bobbin("logs", "job", "-o", "json"), 1), event.TypeTurnSettled)).
			To(ConsistOf(HaveField("State", "Completed")))
	})

	It("reads a deleted thread, and never takes it for a new one of its name", func() {
		bobbin("run", "job", "the old one")
		old := ns.Ready("job").ThreadID
		follower := start("logs", "job", "-f")
		Eventually(follower).Should(gbytes.Say("Completed"))
		ns.Kubectl("", "delete", "thread", "job")
		Expect(bobbin("logs", "job")).To(ContainSubstring("the old one"))

		Expect(bobbin("run", "job", "the new one")).NotTo(ContainSubstring("old"))
		Expect(bobbin("logs", "job")).To(And(ContainSubstring("the new one"), Not(ContainSubstring("old"))))
		Expect(bobbin("logs", old)).To(ContainSubstring("the old one"))
		Expect(output(follower)).NotTo(ContainSubstring("new"))
	})

	It("lets no escape sequence reach the terminal, in any form", func() {
		outputs := []string{output(startWith(orders(timelinetest.Hostile(timelinetest.EveryKind))+"\x1b[2J\u009b", "run", "job"))}
		for _, args := range []string{"logs job -v", "logs job -o json", "logs job -o yaml", "export job", "diff job", "diff job --stat", "run job -o json"} {
			outputs = append(outputs, bobbin(strings.Fields(args)...))
		}
		for i, text := range outputs {
			Expect(text).To(And(MatchRegexp("␛|u001b|\\\\e"), Not(MatchRegexp("[\x00-\x08\x0b\x0c\x0e-\x1f\u007f-\u009f\u202e]"))), fmt.Sprint("output ", i))
		}
	})
})
