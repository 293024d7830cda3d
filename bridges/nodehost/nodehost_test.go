package nodehost_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"bobbin.dev/bobbin/bridges/nodehost"
)

const bridge = `
import { existsSync } from "node:fs";
export const experimental_providerBridge = {
  experimental_apiVersion: 1,
  start({ pluginId, dataDir, tempDir }) {
    this.tempDir = tempDir;
    console.log("start", pluginId, existsSync(dataDir), existsSync(tempDir), process.execArgv.length);
  },
  handleLine(line) { console.log(line.length > 100 ? line.length : JSON.stringify(line)); },
  onSigterm() { console.log("term"); process.exit(7); },
  onClose() { console.log("close", existsSync(this.tempDir)); },
};`

var _ = Describe("The bootstrap", func() {
	var dir string
	start := func(source string, stdin io.Reader) *gexec.Session {
		dir = GinkgoT().TempDir()
		module := filepath.Join(dir, "odd #name?.mjs")
		Expect(os.WriteFile(module, []byte(source), 0o600)).To(Succeed())
		argv, err := nodehost.Command(dir, module, "demo", dir)
		Expect(err).NotTo(HaveOccurred())
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Stdin = stdin
		cmd.Env = []string{"TMPDIR=" + dir}
		session, err := gexec.Start(cmd, nil, GinkgoWriter)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() { session.Kill() })
		return session
	}

	It("delivers lines up to the limit, and then the end", func() {
		long := strings.Repeat("x", 64<<20)
		session := start(bridge, strings.NewReader("é\r\na\rb\n"+long+"\n"+long+"x\nlast"))
		Eventually(session, "60s").Should(gexec.Exit(0))
		Expect(string(session.Out.Contents())).To(Equal("start demo true true 0\n\"é\"\n\"a\\rb\"\n67108864\n\"last\"\nclose false\n"))
	})

	It("passes on SIGTERM, and removes its directory at exit", func() {
		stdin, writer, err := os.Pipe()
		Expect(err).NotTo(HaveOccurred())
		defer stdin.Close()
		defer writer.Close()
		session := start(bridge, stdin)
		Expect(writer.WriteString("ready\n")).To(BeNumerically(">", 0))
		Eventually(session, "30s").Should(gbytes.Say("ready"))
		Eventually(session.Terminate(), "30s").Should(gexec.Exit(7))
		Expect(filepath.Glob(dir + "/bridge-*")).To(BeEmpty())
	})

	DescribeTable("refuses a module in one line", func(source, message string) {
		session := start(source, nil)
		Eventually(session, "30s").Should(gexec.Exit(1))
		Expect(string(session.Err.Contents())).To(MatchRegexp(`^.*` + message + `.*\n$`))
	},
		Entry("that throws", `throw new Error("two\nlines")`, "two lines"),
		Entry("with no bridge", `export default {}`, "does not export experimental_providerBridge"),
		Entry("of another version", `export const experimental_providerBridge = {experimental_apiVersion: 2}`, "only 1 is supported"),
		Entry("with no handler", `export const experimental_providerBridge = {experimental_apiVersion: 1}`, "no handleLine"),
	)
})
