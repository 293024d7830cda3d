package skills

import (
	"path/filepath"
	"slices"

	"bobbin.dev/bobbin/bridgepod/layout"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/hostentry"
)

// Sources are where one workspace's skills and commands come from, in the order that they are listed.
type Sources struct {
	Home, Workspace string
	Injected        []protocol.Skill
	Declared        layout.NativeRoots
	Resolved        hostentry.Roots
}

// List scans each path once, as the first root that has it. A workspace is the top of its repository,
// so a root has no ancestors to scan.
func (s Sources) List() []stream.Listed {
	found := &listing{names: map[[2]string]bool{}}
	for _, skill := range s.Injected {
		found.add(stream.Listed{Name: skill.Name, Description: skill.Description, Kind: kindSkill, Origin: "provider"})
	}
	workspace, err := filepath.EvalSymlinks(s.Workspace)
	if err != nil {
		workspace = s.Workspace
	}
	roots := slices.Concat(
		s.declared(s.Declared.Skills, hostentry.ShapeSkills), s.declared(s.Declared.Commands, hostentry.ShapeCommands),
		s.Resolved.Skills, s.Resolved.Commands,
	)
	scanned := map[string]bool{}
	for _, root := range roots {
		if !scanned[root.Path] {
			scanned[root.Path] = true
			(&scan{listing: found, root: root, workspace: workspace, entered: map[string]bool{}}).run()
		}
	}
	return found.entries
}

func (s Sources) declared(sides layout.RootSides, shape hostentry.Shape) (roots []hostentry.Root) {
	add := func(side []layout.NativeRoot, base, origin string) {
		for _, root := range side {
			roots = append(roots, hostentry.Root{
				Path: filepath.Join(base, root.Path), Origin: origin, Shape: shape,
				Recursive: root.Recursive, NamePrefix: root.NamePrefix, SkipIfManifest: root.SkipIfManifest,
			})
		}
	}
	add(sides.Project, s.Workspace, hostentry.OriginProject)
	add(sides.User, s.Home, hostentry.OriginUser)
	return roots
}
