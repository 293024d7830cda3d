package main

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"bobbin.dev/bobbin/protocol/kit/hostentry"
)

func resolveRoots(context.Context, hostentry.ResolveParams) (hostentry.Roots, error) {
	home := cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(os.Getenv("HOME"), ".codex"))
	roots := hostentry.Roots{Skills: []hostentry.Root{{Path: filepath.Join(home, "skills"), Origin: hostentry.OriginUser, Recursive: true}}}
	var config struct {
		Plugins map[string]struct{ Enabled *bool }
	}
	_, _ = toml.DecodeFile(filepath.Join(home, "config.toml"), &config) // Codex itself reports a broken one.
	for _, id := range slices.Sorted(maps.Keys(config.Plugins)) {
		name, marketplace, _ := strings.Cut(id, "@")
		cached := filepath.Join(marketplace, name)
		enabled := config.Plugins[id].Enabled
		if !filepath.IsLocal(cached) || enabled != nil && !*enabled {
			continue
		}
		if dir := newestFolder(filepath.Join(home, "plugins", "cache", cached)); dir != "" {
			roots.AddPlugin(dir, ".codex-plugin/plugin.json", name)
		}
	}
	roots.Commands = nil // Codex's plugins have none.
	return roots, nil
}

// newestFolder picks the version of a plugin that was installed last.
func newestFolder(dir string) (newest string) {
	var latest time.Time
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.IsDir() && !info.ModTime().Before(latest) {
			newest = filepath.Join(dir, entry.Name())
			latest = info.ModTime()
		}
	}
	return newest
}
