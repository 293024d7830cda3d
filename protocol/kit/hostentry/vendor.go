package hostentry

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"

	"bobbin.dev/bobbin/protocol"
)

// ReadSettings decodes a JSON file as an editor may have saved it. A missing or broken one is empty.
func ReadSettings[T any](path string) (settings T) {
	content, _ := os.ReadFile(path)
	_ = protocol.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &settings)
	return settings
}

// AddPlugin adds the roots of a vendor plugin that the user has installed in dir, each prefixed with
// its name and a colon. Its manifest can rename it and list further paths. Links to skills are followed,
// and links to commands are not.
func (r *Roots) AddPlugin(dir, manifest, name string) {
	declared := ReadSettings[struct {
		Name     string `json:"name"`
		Skills   any    `json:"skills"`
		Commands any    `json:"commands"`
	}](filepath.Join(dir, manifest))
	name = cmp.Or(declared.Name, name)
	for _, path := range components(dir, declared.Skills, "SKILL.md", "skills") {
		if root, found := SkillRoot(path); found {
			root.NamePrefix = name + ":"
			if root.Shape == ShapeSkillFile {
				root.FallbackName = name
			}
			r.Skills = append(r.Skills, root)
		}
	}
	for _, path := range components(dir, declared.Commands, "commands") {
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink == 0 {
			root := Root{Path: path, Origin: OriginUser, Shape: ShapeCommandFile, NamePrefix: name + ":"}
			if info.IsDir() {
				root.Shape = ShapeCommands
			}
			r.Commands = append(r.Commands, root)
		}
	}
}

// SkillRoot tells the shape of a user's path from what is there.
func SkillRoot(path string) (root Root, found bool) {
	root = Root{Path: path, Origin: OriginUser, Shape: ShapeSkillFile}
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return root, err == nil
	}
	if _, err := os.Stat(filepath.Join(path, "SKILL.md")); err == nil {
		root.Shape = ShapeSkill
	} else {
		root.Shape = ShapeSkills
		root.Recursive = true
	}
	return root, true
}

// components are the usual paths and the manifest's, which is one or a list, each once and inside dir.
func components(dir string, declared any, usual ...any) (paths []string) {
	list, isList := declared.([]any)
	if !isList {
		list = []any{declared}
	}
	seen := map[string]bool{}
	for _, entry := range append(usual, list...) {
		relative, _ := entry.(string)
		if path := filepath.Join(dir, relative); filepath.IsLocal(relative) && !seen[path] {
			paths = append(paths, path)
			seen[path] = true
		}
	}
	return paths
}
