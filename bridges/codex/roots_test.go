package main

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/protocol/kit/hostentry"
	"bobbin.dev/bobbin/test/agents/roster"
)

var _ = It("resolves native roots: CODEX_HOME, and the enabled plugins", func(ctx context.Context) {
	dir := GinkgoT().TempDir()
	GinkgoT().Setenv("CODEX_HOME", dir)
	roster.WriteFiles(dir, map[string]string{
		"config.toml": "\ufeff[plugins.\"on@shop\"]\r\nenabled = true\r\n[plugins.\"off@shop\"]\r\nenabled = false\r\n[plugins.\"gone@shop\"]\r\n",
		"plugins/cache/shop/on/1.0/skills/a/SKILL.md": "", "plugins/cache/shop/off/1.0/skills/b/SKILL.md": "",
	})
	Expect(resolveRoots(ctx, hostentry.ResolveParams{})).To(Equal(hostentry.Roots{Skills: []hostentry.Root{
		{Path: dir + "/skills", Origin: "user", Recursive: true},
		{Path: dir + "/plugins/cache/shop/on/1.0/skills", Origin: "user", Shape: "skills", Recursive: true, NamePrefix: "on:"},
	}}))
})
