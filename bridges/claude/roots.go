package main

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bobbin.dev/bobbin/protocol/kit/agent"
	"bobbin.dev/bobbin/protocol/kit/hostentry"
)

const pluginManifest = ".claude-plugin/plugin.json"

// resolveRoots reads only the user's settings, as Claude Code is told to.
func resolveRoots(context.Context, hostentry.ResolveParams) (hostentry.Roots, error) {
	dir := configDir(agent.ChildEnv())
	skills := filepath.Join(dir, "skills")
	roots := hostentry.Roots{
		Skills:   []hostentry.Root{{Path: skills, Origin: hostentry.OriginUser, SkipIfManifest: pluginManifest}},
		Commands: []hostentry.Root{{Path: filepath.Join(dir, "commands"), Origin: hostentry.OriginUser}},
	}
	enabled := hostentry.ReadSettings[struct {
		Plugins map[string]any `json:"enabledPlugins"`
	}](filepath.Join(dir, "settings.json")).Plugins
	installed := hostentry.ReadSettings[struct {
		Plugins map[string][]struct {
			Scope string `json:"scope"`
			Path  string `json:"installPath"`
		} `json:"plugins"`
	}](filepath.Join(dir, "plugins", "installed_plugins.json")).Plugins
	for _, id := range slices.Sorted(maps.Keys(installed)) {
		for _, install := range installed[id] {
			if name, _, _ := strings.Cut(id, "@"); enabled[id] == true && install.Scope == "user" {
				roots.AddPlugin(install.Path, pluginManifest, name)
			}
		}
	}
	// A plugin that lies among the skills needs no installing.
	entries, _ := os.ReadDir(skills)
	for _, entry := range entries {
		if _, err := os.Stat(filepath.Join(skills, entry.Name(), pluginManifest)); err == nil && enabled[entry.Name()+"@skills-dir"] != false {
			roots.AddPlugin(filepath.Join(skills, entry.Name()), pluginManifest, entry.Name())
		}
	}
	return roots, nil
}
