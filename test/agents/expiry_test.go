//go:build e2e

package agents

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/test/agents/roster"
)

// The dev cluster's node gives each volume another path.
var _ = It("has OpenCode remember after its workspace has expired, and come back at another path", func() {
	s := newStage(roster.OpenCode)
	s.createProvider()
	s.Thread("job", s.provider.Name, "workspace: {expireAfter: 1ms}", "[[say Hello there]]")
	s.Ready("job")
	Eventually(s.Status).WithArguments("job").Should(HaveField("Claim", ""))
	s.Patch(&v1alpha1.Thread{}, "job", "spec: {workspace: {expireAfter: null}}")
	s.send("job", v1alpha1.ActionPrompt, "[[history]]")
	Expect(s.Settled("job").Turns).To(HaveEach(HaveField("Message", BeEmpty())))
	Expect(s.Ready("job").LastMessage).To(HavePrefix("History: (say Hello there)"))
})
