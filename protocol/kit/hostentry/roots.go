package hostentry

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// ResolveParams asks where the agent of one workspace keeps skills and commands.
type ResolveParams struct {
	ProviderID string `json:"providerId"`
	Cwd        string `json:"cwd"`
}

// MaxRoots bounds each side of Roots.
const MaxRoots = 256

// Roots are scanned in order, and a path only the first time.
type Roots struct {
	Skills   []Root `json:"skills,omitempty"`
	Commands []Root `json:"commands,omitempty"`
}

// The origins. Nothing under a project's root is read through a link that leaves the workspace.
const (
	OriginUser    = "user"
	OriginProject = "project"
)

// Shape says how a root is read.
type Shape string

// The shapes. The default is the plural of the root's side.
const (
	ShapeSkills      Shape = "skills"       // A folder of skills' folders.
	ShapeSkill       Shape = "skill"        // A folder with a SKILL.md.
	ShapeSkillFile   Shape = "skill-file"   // One skill's Markdown file.
	ShapeCommands    Shape = "commands"     // A tree of Markdown files.
	ShapeCommandFile Shape = "command-file" // One of those.
)

// Root is an absolute path, and how to read it.
type Root struct {
	Path       string `json:"path"`
	Origin     string `json:"origin"`
	Shape      Shape  `json:"shape,omitzero"`
	Recursive  bool   `json:"recursive,omitzero"`
	Ancestors  bool   `json:"ancestors,omitzero"`
	NamePrefix string `json:"namePrefix,omitzero"`
	// SkipIfManifest names a file that marks a folder as a vendor plugin, and not a skill.
	SkipIfManifest string `json:"skipIfManifest,omitzero"`
	// FallbackName names a skill-file whose front matter has no name.
	FallbackName string `json:"fallbackName,omitzero"`
}

// Check says why a root is refused on a side that takes these shapes.
func (r Root) Check(shapes ...Shape) error {
	var faults []string
	if !filepath.IsAbs(r.Path) || filepath.Clean(r.Path) != r.Path {
		faults = append(faults, "path: must be absolute, with no empty or dot segment")
	}
	if r.Origin != OriginUser && r.Origin != OriginProject {
		faults = append(faults, "origin: must be user or project")
	}
	if !slices.Contains(shapes, r.Shape) {
		faults = append(faults, fmt.Sprintf("shape: must be one of %v", shapes))
	}
	if r.SkipIfManifest != "" && !filepath.IsLocal(r.SkipIfManifest) {
		faults = append(faults, "skipIfManifest: must be a relative path inside the folder")
	}
	switch {
	case faults != nil:
		return errors.New(strings.Join(faults, "; "))
	case r.Ancestors && r.Origin != OriginProject:
		return errors.New("only a project root has ancestors")
	case r.SkipIfManifest != "" && r.Shape != ShapeSkills:
		return errors.New("only the shape skills has skipIfManifest")
	case r.FallbackName != "" && r.Shape != ShapeSkillFile:
		return errors.New("only the shape skill-file has a fallbackName")
	}
	return nil
}
