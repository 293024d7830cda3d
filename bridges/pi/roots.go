package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"bobbin.dev/bobbin/protocol/kit/hostentry"
)

// resolveRoots gives the skills of Pi's own folder, and the paths that its settings name. Entries that
// are patterns name no path, and so are left out.
func resolveRoots(context.Context, hostentry.ResolveParams) (roots hostentry.Roots, err error) {
	dir := expand(os.Getenv("HOME"), cmp.Or(os.Getenv("PI_CODING_AGENT_DIR"), ".pi/agent"))
	named := hostentry.ReadSettings[struct {
		Skills []string `json:"skills"`
	}](filepath.Join(dir, "settings.json")).Skills
	for _, path := range append([]string{"skills"}, named...) {
		if root, found := hostentry.SkillRoot(expand(dir, strings.TrimSpace(path))); found {
			roots.Skills = append(roots.Skills, root)
		}
	}
	return roots, nil
}

func expand(base, path string) string {
	if rest, found := strings.CutPrefix(path, "~"); found {
		return filepath.Join(os.Getenv("HOME"), rest)
	} else if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}
