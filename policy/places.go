package policy

import (
	"path"
	"slices"
	"strings"
)

// places says where paths lead. Until the pod has been asked, it goes by their spelling, and notes which ones
// the decision depends on.
type places struct {
	workspace string
	located   map[string]string
	asked     []string
}

// A place is where a path leads, with links followed.
type place struct {
	// known is false if the pod has not said.
	known bool
	real  string
	// relative is empty for a place outside the workspace.
	relative string
	// inGit says that it is in a .git folder, whose files can make git run any program.
	inGit bool
}

// ordinary reports whether it is one of the workspace's own files.
func (p place) ordinary() bool { return p.relative != "" && !p.inGit }

// name is what rules on paths are matched against.
func (p place) name() string {
	if p.relative != "" {
		return p.relative
	}
	return p.real
}

// toLocate begins with the workspace's parent. The workspace itself could have been replaced by a link.
func (p *places) toLocate() []string {
	slices.Sort(p.asked)
	return append([]string{path.Dir(p.workspace)}, slices.Compact(p.asked)...)
}

// find takes a path that is absolute, or relative to the workspace.
func (p *places) find(file string) place {
	file = under(p.workspace, file)
	p.asked = append(p.asked, file)
	real, parent := p.located[file], p.located[path.Dir(p.workspace)]
	if p.located == nil {
		real = path.Clean(file)
		parent = path.Dir(p.workspace)
	}
	if real == "" || parent == "" {
		return place{}
	}
	relative := relativeTo(path.Join(parent, path.Base(p.workspace)), real)
	return place{known: true, real: real, relative: relative, inGit: slices.Contains(strings.Split(strings.ToLower(relative), "/"), ".git")}
}

// spelled gives a file's name for rules, without following links.
func (p *places) spelled(file string) string {
	file = path.Clean(under(p.workspace, file))
	return place{real: file, relative: relativeTo(p.workspace, file)}.name()
}

// under makes a path absolute. It leaves ".." in, since after a link that does not undo the step before it.
func under(folder, file string) string {
	if path.IsAbs(file) {
		return file
	}
	return folder + "/" + file
}

// relativeTo gives "" for a file that is not in the folder.
func relativeTo(folder, file string) string {
	if file == folder {
		return "."
	}
	if rest, inside := strings.CutPrefix(file, folder+"/"); inside {
		return rest
	}
	return ""
}

// AsSpelled locates paths as if none went through a link. It is for explaining a decision where there is no pod.
func AsSpelled(paths []string) map[string]string {
	located := make(map[string]string, len(paths))
	for _, file := range paths {
		located[file] = path.Clean(file)
	}
	return located
}
