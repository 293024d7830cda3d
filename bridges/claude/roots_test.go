package main

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/protocol/kit/hostentry"
	"bobbin.dev/bobbin/test/agents/roster"
)

var _ = It("resolves native roots: the config folder, and the user's enabled plugins", func(ctx context.Context) {
	dir := GinkgoT().TempDir()
	GinkgoT().Setenv("CLAUDE_CONFIG_DIR", dir)
	install := func(scope, name string) string {
		return `[{"scope": "` + scope + `", "installPath": "` + dir + "/" + name + `"}]`
	}
	roster.WriteFiles(dir, map[string]string{
		"settings.json": "\ufeff" + `{"enabledPlugins": {"on@shop": true, "off@shop": false, "other@shop": true}}`,
		"plugins/installed_plugins.json": `{"version": 2, "plugins": {"on@shop": ` + install("user", "on") +
			`, "off@shop": ` + install("user", "off") + `, "other@shop": ` + install("project", "off") + `}}`,
		"on/" + pluginManifest: `{"name": "tools", "commands": ["./extra.md", "../off/skills"], "skills": "./skills/"}`,
		"on/skills/a/SKILL.md": "", "on/extra.md": "", "off/skills/b/SKILL.md": "",
		"skills/local/" + pluginManifest: "{}", "skills/local/commands/c.md": "",
	})
	Expect(resolveRoots(ctx, hostentry.ResolveParams{})).To(Equal(hostentry.Roots{
		Skills: []hostentry.Root{
			{Path: dir + "/skills", Origin: "user", SkipIfManifest: pluginManifest},
			{Path: dir + "/on/skills", Origin: "user", Shape: "skills", Recursive: true, NamePrefix: "tools:"},
		},
		Commands: []hostentry.Root{
			{Path: dir + "/commands", Origin: "user"},
			{Path: dir + "/on/extra.md", Origin: "user", Shape: "command-file", NamePrefix: "tools:"},
			{Path: dir + "/skills/local/commands", Origin: "user", Shape: "commands", NamePrefix: "local:"},
		},
	}))
})
