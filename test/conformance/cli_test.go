package conformance_test

import (
	"bytes"
	"context"
	"path/filepath"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/cli"
	"bobbin.dev/bobbin/conformance"
)

const host = "../../conformance/testdata/host.mjs"

func run(args ...string) (code int, stdout, stderr string) {
	var out, errOut bytes.Buffer
	root := cli.NewCommand()
	root.SetArgs(append([]string{"conformance", "--wait=1m"}, args...))
	root.SetOut(&out)
	root.SetErr(&errOut)
	code = cli.Execute(context.Background(), root)
	return code, out.String(), errOut.String()
}

func passes(args ...string) (report conformance.Report) {
	GinkgoHelper()
	code, stdout, stderr := run(append([]string{"-o", "json"}, args...)...)
	Expect(code).To(BeZero(), "%s%s", stdout, stderr)
	Expect(json.Unmarshal([]byte(stdout), &report)).To(Succeed())
	return report
}

var _ = Describe("kubectl bobbin conformance", func() {
	It("passes echo", func() {
		long := string(bytes.Repeat([]byte("word "), 10000))
		report := passes(`--provider-options={"delayMs":10}`, "--hold-prompt", long, "--no-work-prompt=", "--plugin-id=echo", "--", buildBridge("echo"))
		Expect(report.Rules(conformance.NotApplicable)).To(ConsistOf(
			"session/fork-identity", "session/fork-identity-announced", "recovery/session-archived", "recorded/*"))
	})

	It("passes replay, with its own recording and any of real agents", func() {
		recordings, err := filepath.Glob("../../../shared/recordings/*/bridge.ndjson")
		Expect(err).NotTo(HaveOccurred())
		recordings = append(recordings, "../../bridges/replay/testdata")
		args := []string{`--provider-options={"recording":"testdata/two-turns.ndjson"}`}
		for _, recording := range recordings {
			args = append(args, "--recording", recording)
		}
		passed := passes(append(args, "--", buildBridge("replay"))...).Rules(conformance.Passed)
		Expect(passed).To(ContainElements("session/resume-id-uniqueness", "recorded/testdata/turn-lifecycle"))
		Expect(passed).To(HaveLen(15 + 5*len(recordings)))
	})

	It("passes a JavaScript bridge", func() {
		report := passes("--node", "--hold-prompt=hold", "--no-work-prompt=", "--plugin-id=acme", "--icon=rocket", "--", host)
		Expect(report.Rules(conformance.NotApplicable)).To(ConsistOf("recorded/*"))
	})

	It("fails with the rule and its cause, and keeps the bridge's text inert", func() {
		GinkgoT().Setenv("FAULT", "turn-fails")
		code, stdout, stderr := run("--node", "-v", "--", host)
		Expect(code).To(Equal(cli.ExitError))
		Expect(stdout).To(MatchRegexp(`(?m)^rpc/unknown-method +passed`))
		Expect(stdout).To(MatchRegexp(`(?m)^turn/lifecycle +broken +the turn ended as failed: .*no model`))
		Expect(stdout).To(MatchRegexp(`(?m)^session/resume-identity +not applicable +it needs turn/lifecycle`))
		Expect(stderr).To(And(ContainSubstring("started"), ContainSubstring("the bridge breaks turn/lifecycle")))
		Expect(stdout + stderr).NotTo(MatchRegexp("[\x1b\x07]"))
	})

	DescribeTable("names the cause of a failure", func(cause string, args ...string) {
		code, stdout, stderr := run(args...)
		Expect(code).NotTo(BeZero())
		Expect(stdout + stderr).To(ContainSubstring(cause))
	},
		Entry("no command", "requires at least 1 arg"),
		Entry("no such program", "starting the bridge", "--", "./missing"),
		Entry("no such module", "cannot import the bridge", "--node", "--", "missing.js"),
		Entry("a program that is no bridge", "the bridge ended (exit status 0)", "--", "true"),
		Entry("a flood", "timed out after 200ms", "--wait=200ms", "--", "yes"),
		Entry("options that are no object", "must be a JSON object", "--provider-options=[]", "--", "true"),
		Entry("a variable with no value", "NAME=VALUE", "--env=A", "--", "true"),
		Entry("icons with no plugin", "need a plugin id", "--icon=a", "--", "true"),
		Entry("no such recording", "reading the recording", "--recording=missing", "--", "true"),
	)
})
