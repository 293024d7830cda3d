package main

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/protocol/kit/hostentry"
	"bobbin.dev/bobbin/test/agents/roster"
)

var _ = It("resolves native roots: a moved folder, and the paths in its settings", func(ctx context.Context) {
	home := GinkgoT().TempDir()
	GinkgoT().Setenv("HOME", home)
	GinkgoT().Setenv("PI_CODING_AGENT_DIR", "~/moved")
	roster.WriteFiles(home, map[string]string{
		"moved/settings.json": `{"skills": ["~/one", "../loose.md", "!one"]}`, "moved/skills/a/SKILL.md": "", "one/SKILL.md": "", "loose.md": "",
	})
	Expect(resolveRoots(ctx, hostentry.ResolveParams{})).To(Equal(hostentry.Roots{Skills: []hostentry.Root{
		{Path: home + "/moved/skills", Origin: "user", Shape: "skills", Recursive: true},
		{Path: home + "/one", Origin: "user", Shape: "skill"},
		{Path: home + "/loose.md", Origin: "user", Shape: "skill-file"},
	}}))
})
