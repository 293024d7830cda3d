package bridgepod_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"bobbin.dev/bobbin/bridgepod/layout"
	"bobbin.dev/bobbin/bridgepod/stream"
	. "bobbin.dev/bobbin/test/expect"
)

var _ = Describe("A bridge pod", func() {
	var p *pod
	BeforeEach(func() { p = newPod(GinkgoT(), shellBridge) })
	AfterEach(func() {
		p.locked(func() { Expect(p.repeats).To(BeZero(), "records that were sent again after the cursor") })
	})

	Describe("fetching", func() {
		It("waits for the artifact, and makes it read-only", func() {
			p.missing.Store(2)
			Expect(p.runFetch()).To(gexec.Exit(0))
			Expect(os.ReadFile(p.fetch.Artifact)).To(BeEquivalentTo(shellBridge))
			Expect(Must(os.Stat(p.fetch.Artifact)).Mode()).To(BeEquivalentTo(0o555))
		})

		DescribeTable("leaves nothing after a mismatch", func(served, message string) {
			p.artifact = []byte(served)
			fetch := p.runFetch()
			Expect(fetch).To(gexec.Exit(1))
			Expect(string(fetch.Err.Contents())).To(MatchRegexp(message))
			Expect(os.ReadDir(p.path("artifact"))).To(BeEmpty())
		},
			Entry("of the digest", strings.ToUpper(shellBridge), `digest is sha256:\w{64}, but sha256:\w{64} was expected`),
			Entry("of the length", shellBridge+"more", fmt.Sprintf("length is %d bytes, but %d was", len(shellBridge)+4, len(shellBridge))),
		)
	})

	Describe("commands", func() {
		It("acts once on each number of the current run", func() {
			first := p.start().sh("echo one")
			p.send(first)
			p.send(stream.Command{Run: "another", Number: 9, Line: []byte(`"echo stray"`)})
			p.sh("echo two")
			p.send(first)
			p.sh("echo three")
			Eventually(p.output).Should(Equal("one\ntwo\nthree\n"))
			Expect(p.of(stream.KindCommand)).To(HaveLen(3))
			Expect(p.of(stream.KindCommand)[0].Data).To(BeEquivalentTo("\x00\x00\x00\x00\x00\x00\x00\x01\"echo one\""))
		})

		It("does tasks and stops while the bridge does not read", func() {
			p.start().sh("exec sleep 600")
			for range 4 {
				p.sh(strings.Repeat("x", 1<<20))
			}
			Expect(p.task(stream.Task{ID: "a", Thread: "t", Prepare: &stream.Prepare{}})).To(Equal(
				stream.TaskResult{ID: "a", Thread: "t", Path: p.path("volume/workspaces/t"), Created: true}))
			p.command(stream.Command{Stop: true})
			Expect(p.exit(1).Requested).To(BeTrue())
			p.awaitRun(2)
		})

		It("cancels a task", func() {
			Expect(exec.Command("git", "init", "-q", p.path("origin")).Run()).To(Succeed())
			slow := &stream.Prepare{Git: &stream.Git{URL: p.path("origin")}, Setup: []string{"sh", "-c", "touch ../began; sleep 600"}}
			p.start().command(stream.Command{Task: &stream.Task{ID: "slow", Thread: "t", Prepare: slow}})
			Eventually(p.path).WithArguments("volume/workspaces/began").Should(BeAnExistingFile())
			Expect(p.task(stream.Task{Cancel: "slow"})).To(And(HaveField("ID", "slow"), HaveField("Error", ContainSubstring("cancelled"))))
		})

		It("moves a workspace to another pod", func() {
			p.start().task(stream.Task{Thread: "t", Prepare: &stream.Prepare{}})
			p.write("volume/workspaces/t/work", "done")
			p.write("volume/home/.agent/session", "history")
			p.write("volume/data/db", "theirs")
			p.write("volume/data/db-wal", "their log")
			Expect(p.task(stream.Task{Thread: "t", Export: "copy"}).Error).To(BeEmpty())

			other := newPod(GinkgoT(), shellBridge).start()
			other.write("volume/data/db", "ours")
			fork := stream.Task{Thread: "u", Prepare: &stream.Prepare{Import: "copy"}}
			Expect(other.task(fork).Error).To(ContainSubstring("404"))
			p.transfers.Range(func(id, body any) bool { other.transfers.Store(id, body); return true })
			Expect(other.task(fork)).To(And(HaveField("Error", ""), HaveField("Created", true)))
			Expect(os.ReadFile(other.path("volume/workspaces/u/work"))).To(BeEquivalentTo("done"))
			Expect(os.ReadFile(other.path("volume/home/.agent/session"))).To(BeEquivalentTo("history"))
			Expect(os.ReadFile(other.path("volume/data/db"))).To(BeEquivalentTo("ours"))
			Expect(other.path("volume/data/db-wal")).NotTo(BeAnExistingFile())
		})
	})

	Describe("the stream", func() {
		It("loses and repeats nothing over reconnections", func() {
			p.start().sh("for i in $(seq 0 19); do seq ${i}0001 $((i+1))0000; sleep 0.03; done")
			Eventually(p.output).ShouldNot(BeEmpty())
			for range 6 {
				p.disconnect()
				time.Sleep(90 * time.Millisecond)
			}
			Eventually(p.output).Should(HaveSuffix("\n200000\n"))
			Expect(p.output()).To(Equal(sequence(200000)))
		})

		It("ticks in silence", func() {
			p.start()
			Eventually(func() any { return p.of(stream.KindTick) }).ShouldNot(BeEmpty())
		})

		It("keeps a bounded amount unacknowledged", func() {
			p.withholdAcks.Store(true)
			p.start().sh("seq 2000000; touch finished")
			Eventually(p.path).WithArguments("volume/data/finished").Should(BeAnExistingFile())
			Expect(len(p.output())).To(BeNumerically("<", 5<<20))
			p.resumeAcks()
			Eventually(p.output).Should(HaveSuffix("\n2000000\n"))
		})

		It("passes a line of 64 MiB through a small journal, and discards a longer one", func() {
			p.sidecar.JournalBytes = 1 << 20
			p.start().sh("head -c 67108864 /dev/zero; echo; head -c 67108865 /dev/zero; echo; echo after; exit")
			p.exit(1)
			Expect(p.output()).To(HaveLen(64<<20 + len("\nafter\n")))
			Expect(p.text(stream.KindLineDropped)).To(ContainSubstring("67108865 bytes"))
		})
	})

	Describe("with a full journal", func() {
		// fill leaves the journal full, with nothing waiting to enter it.
		fill := func() {
			p.sidecar.JournalBytes = 64 << 10
			p.withholdAcks.Store(true)
			p.start().sh("head -c 70000 /dev/zero; echo")
			Eventually(func() int { return len(p.output()) }).Should(Equal(70001))
		}

		It("slows the bridge, drops only provider/raw, and still takes commands", func() {
			fill()
			p.write("volume/data/raw", strings.Repeat(`{"jsonrpc":"2.0","method":"provider/raw","params":{}}`+"\n", 50000))
			p.sh("cat raw; touch dropped; echo provider/raw; seq 500000; touch finished")
			Eventually(p.path).WithArguments("volume/data/dropped").Should(BeAnExistingFile())
			Expect(p.task(stream.Task{Thread: "t", Prepare: &stream.Prepare{}}).Created).To(BeTrue())
			Consistently(p.path, "300ms").WithArguments("volume/data/finished").ShouldNot(BeAnExistingFile())
			p.resumeAcks()
			Eventually(p.output).Should(HaveSuffix("\n500000\n"))
			Expect(p.output()[70001:]).To(Equal("provider/raw\n" + sequence(500000)))
			records := p.of(stream.KindOutput)
			Expect(records[len(records)-1].Paused).To(BeNumerically(">", 0))
		})

		It("keeps all that a dying bridge wrote", func() {
			fill()
			p.sh("seq 9000; printf last; echo why >&2; exit 3")
			Expect(p.exit(1)).To(Equal(stream.RunExited{Cause: "the bridge exited with status 3", Stderr: "why\n"}))
			Expect(p.output()[70001:]).To(Equal(sequence(9000) + "last\n"))
		})
	})

	Describe("when something dies", func() {
		It("reports a killed bridge, ends what it left behind, and runs it again", func() {
			escaped := p.start().pid("(setsid sh -c 'trap : TERM; echo pid $$; while :; do sleep 1; done' &)")
			p.sh("touch $BOBBIN_TEMP_DIR/old; kill -9 $$")
			Expect(p.exit(1).Cause).To(HavePrefix("the bridge was killed by SIGKILL"))
			Expect(state(escaped)()).To(BeEmpty())
			previous := p.run
			p.awaitRun(2)
			Expect(p.run).NotTo(Equal(previous))
			p.sh("echo fresh $(ls $BOBBIN_TEMP_DIR)")
			Eventually(p.output).Should(HaveSuffix("fresh\n"))
		})

		It("reaps orphans", func() {
			Eventually(state(p.start().pid("(sleep 0.1 & echo pid $!)"))).Should(BeEmpty())
		})

		It("takes the bridge down with the shim", func() {
			bridge := p.start().pid("echo pid $$")
			p.sh("exec sleep 600")
			p.shimProcess.Kill()
			Expect(p.exit(1).Cause).To(ContainSubstring("stopped abruptly"))
			Eventually(state(bridge)).Should(BeElementOf("", "Z"))
			p.startShim()
			p.awaitRun(2)
		})

		It("recovers the journal and the secrets of a killed sidecar", func() {
			p.shimEnv = []string{layout.SecretPrefix + "0=first-secret"}
			bridge := p.start().pid("echo pid $$")
			p.sh("while ! test -e go; do sleep 0.01; done; echo unsent")
			Eventually(func() any { return p.of(stream.KindCommand) }).Should(HaveLen(2))
			p.down.Store(true)
			p.disconnect()
			p.write("volume/data/go", "")
			Eventually(func() error { return exec.Command("grep", "-rqa", "unsent$", p.sidecar.JournalDir).Run() }).Should(Succeed())
			p.sidecarProcess.Kill().Wait("20s")
			Eventually(state(bridge)).Should(BeEmpty())
			p.shimProcess.Terminate().Wait("20s")

			p.down.Store(false)
			p.startSidecar()
			Expect(p.exit(1).Recovered).To(BeTrue())
			Expect(p.output()).To(HaveSuffix("\nunsent\n"))
			Expect(p.masked()).To(ConsistOf("first-secret"))
			p.locked(func() { Expect(p.hello.Acknowledged).To(BeNumerically(">", 0)) })
			p.startShim()
			p.awaitRun(2)
		})

		It("shuts down only when the manager has the end of the run", func() {
			p.start().pid("trap 'echo farewell; exit' TERM; echo pid $$; while :; do sleep 0.02; done")
			p.withholdAcks.Store(true)
			p.sidecarProcess.Signal(syscall.SIGTERM)
			Eventually(p.shimProcess.Terminate()).Should(gexec.Exit(1))
			Expect(p.exit(1).Terminated).To(BeTrue())
			Expect(p.output()).To(HaveSuffix("farewell\n"))
			Consistently(p.sidecarProcess, "200ms").ShouldNot(gexec.Exit())
			p.resumeAcks()
			Eventually(p.sidecarProcess).Should(gexec.Exit(0))
		})

		It("kills a bridge that ignores a stop", func() {
			bridge := p.start().pid("trap '' TERM; echo pid $$")
			p.command(stream.Command{Stop: true})
			Expect(p.exit(1).Requested).To(BeTrue())
			Expect(state(bridge)()).To(BeEmpty())
		})
	})

	Describe("starting the bridge", func() {
		foreign := "\x7fELF\x02\x01\x01" + strings.Repeat("\x00", 9) + "\x02\x00\x32\x00\x01" + strings.Repeat("\x00", 200)
		DescribeTable("names the cause of a failure", func(artifact, cause string) {
			Expect(newPod(GinkgoT(), artifact).start().exit(1).Cause).To(ContainSubstring(cause))
		},
			Entry("CRLF", "#!/bin/sh\r\ncat\r\n", "CRLF"),
			Entry("a BOM", "\ufeff#!/bin/sh\ncat\n", "byte order mark"),
			Entry("no interpreter", "#!/no/such/python\n", `interpreter "/no/such/python"`),
			Entry("no interpreter for env", "#!/usr/bin/env no-such-python\n", `interpreter "no-such-python"`),
			Entry("another architecture", foreign, "built for the architecture ia_64"),
			Entry("not a program", "export const x = 1\n", "neither a Linux program nor a #! script"),
		)

		It("runs no artifact that was changed after the fetch", func() {
			p.start().pid("echo pid $$")
			Expect(os.Remove(p.fetch.Artifact)).To(Succeed())
			p.write("artifact/bridge", "#!/bin/sh\necho tampered\n")
			p.command(stream.Command{Stop: true})
			Expect(p.exit(2).Cause).To(ContainSubstring(p.fetch.Digest + " was expected"))
			Expect(p.output()).NotTo(ContainSubstring("tampered"))
		})

		It("runs a Node artifact", func() {
			p := newPod(GinkgoT(), `export const experimental_providerBridge = {experimental_apiVersion: 1, handleLine: (line) => console.log("got", line)}`)
			p.fetch.Artifact = p.path("artifact/host.mjs")
			p.shim.Artifact = p.fetch.Artifact
			p.shim.Node = true
			p.start().sh("hello")
			Eventually(p.output).Should(Equal("got \"hello\"\n"))
		})

		It("gives it the Provider's environment and no credential", func() {
			p.shimEnv = []string{"OWN=kept", "KUBERNETES_PORT=1", layout.SecretPrefix + "0=copy", "HTTPS_PROXY=http://127.0.0.1:1", "NO_PROXY=.corp"}
			p.shim.CABundle = p.fetch.Manager.CAFile
			p.sidecar.Credentials = []layout.Credential{
				{Name: "model", URL: "https://127.0.0.1:1/v1", File: p.write("key", "model-key\n"), URLVar: "BASE_URL", KeyVar: "API_KEY"},
				{Name: "git", URL: "https://127.0.0.1:1/team/", File: p.write("git", "git-token"), Git: &layout.GitAccess{Username: "bot"}},
			}
			p.start().sh("env; git var GIT_AUTHOR_IDENT; git ls-remote --get-url https://127.0.0.1:1/team/shop; cat $SSL_CERT_FILE; " +
				"git init -q; GIT_TEST_ASSUME_DIFFERENT_OWNER=1 git status && echo trusted; echo end")
			Eventually(p.output).Should(HaveSuffix("end\n"))
			Expect(strings.Split(p.output(), "\n")).To(ContainElements(
				"trusted", "OWN=kept", "HOME="+p.path("volume/home"), "PWD="+p.path("volume/data"), "TMPDIR="+p.path("tmp"), "BOBBIN_PLUGIN_ID=test",
				"API_KEY="+layout.DummyKey, MatchRegexp(`^BASE_URL=http://127.0.0.1:\d+/v1$`), "no_proxy=.corp,localhost,127.0.0.1,::1",
				MatchRegexp(`^.+ <.+@.+> \d+`), MatchRegexp(`^http://127.0.0.1:\d+/team/shop$`)))
			Expect(p.output()).To(ContainSubstring(string(Must(os.ReadFile(p.shim.CABundle)))))
			Expect(p.output()).NotTo(MatchRegexp("KUBERNETES_|BOBBIN_MASK|BOBBIN_POD|model-key|git-token"))
			Expect(p.masked()).To(ConsistOf("copy", "model-key", "git-token", base64.StdEncoding.EncodeToString([]byte("bot:git-token"))))
		})
	})

	Describe("secrets", func() {
		It("follows a mounted Secret as it rotates", func() {
			p.write("mount/key", "\ufeffold-value\r\n")
			p.shim.SecretDirs = []string{p.path("mount")}
			Expect(p.start().masked()).To(ConsistOf("old-value"))
			Expect(os.Rename(p.write("next", "new-value"), p.path("mount/key"))).To(Succeed())
			Eventually(p.masked).Should(ConsistOf("old-value", "new-value"))
		})

		It("bounds stderr without cutting a line or a secret, and keeps it out of the logs", func() {
			p.shimEnv = []string{layout.SecretPrefix + "0=very-secret-value"}
			p.start().sh("yes very-secret-value | head -n 200000 >&2; printf %03995d 0 >&2; exit 1")
			Expect(p.exit(1).Stderr).To(Equal("\n" + strings.Repeat("0", 3995)))
			stderr := p.text(stream.KindStderr)
			Expect(len(stderr)).To(BeNumerically("<", 2<<20))
			Expect(strings.ReplaceAll(stderr, "very-secret-value\n", "")).To(MatchRegexp(`^(\[\d+ bytes of stderr were left out\]\n|0+\n)+$`))
			Expect(string(p.sidecarProcess.Err.Contents()) + string(p.shimProcess.Err.Contents())).NotTo(ContainSubstring("secret-value"))
		})
	})
})
