package skills

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/protocol/kit/hostentry"
)

const (
	kindSkill   = "skill"
	kindCommand = "command"
	// maxVisits bounds the entries looked at under one root, and maxName the length of a name.
	maxVisits = 10_000
	maxName   = 200
)

// listing collects skills and commands. If several roots have one of the same kind and name, the first wins.
type listing struct {
	entries []stream.Listed
	names   map[[2]string]bool
}

func (l *listing) add(entry stream.Listed) {
	key := [2]string{entry.Kind, entry.Name}
	if !l.names[key] && len(l.entries) < stream.MaxListed && len(entry.Name) <= maxName && !strings.ContainsFunc(entry.Name, unicode.IsControl) {
		l.entries = append(l.entries, entry)
		l.names[key] = true
	}
}

// scan reads one root. What cannot be read is left out.
type scan struct {
	*listing
	root hostentry.Root
	// workspace is the workspace's path, with every symbolic link resolved.
	workspace string
	entered   map[string]bool
	visits    int
}

func (s *scan) run() {
	path := s.root.Path
	switch s.root.Shape {
	case hostentry.ShapeSkills:
		s.skills(path)
	case hostentry.ShapeSkill:
		s.file(kindSkill, filepath.Join(path, skillFile), filepath.Base(path))
	case hostentry.ShapeSkillFile:
		name := strings.TrimSuffix(filepath.Base(strings.TrimSuffix(path, "/"+skillFile)), ".md")
		s.file(kindSkill, path, cmp.Or(s.root.FallbackName, name))
	case hostentry.ShapeCommands:
		s.commands(path, "")
	case hostentry.ShapeCommandFile:
		s.file(kindCommand, path, strings.TrimSuffix(filepath.Base(path), ".md"))
	}
}

// follow resolves links. Those of a project's root must stay in the workspace.
func (s *scan) follow(path string) (target string, ok bool) {
	target, err := filepath.EvalSymlinks(path)
	return target, err == nil && (s.root.Origin == hostentry.OriginUser || strings.HasPrefix(target+"/", s.workspace+"/"))
}

// enter lists a folder only once, so that links cannot loop.
func (s *scan) enter(dir string) (names []string) {
	target, ok := s.follow(dir)
	if !ok || s.entered[target] || s.visits >= maxVisits {
		return nil
	}
	s.entered[target] = true
	entries, _ := os.ReadDir(target)
	for _, entry := range entries[:min(len(entries), maxVisits-s.visits)] {
		if name := entry.Name(); !strings.HasPrefix(name, ".") && name != "node_modules" {
			names = append(names, name)
		}
	}
	s.visits += len(entries)
	return names
}

func (s *scan) skills(dir string) {
	for _, name := range s.enter(dir) {
		folder := filepath.Join(dir, name)
		if marker := s.root.SkipIfManifest; marker != "" {
			if _, err := os.Stat(filepath.Join(folder, marker)); err == nil {
				continue
			}
		}
		if !s.file(kindSkill, filepath.Join(folder, skillFile), name) && s.root.Recursive {
			s.skills(folder)
		}
	}
}

// commands adds the command files under dir. A file git/push.md becomes the command "git:push".
func (s *scan) commands(dir, prefix string) {
	for _, name := range s.enter(dir) {
		stem, markdown := strings.CutSuffix(name, ".md")
		if path := filepath.Join(dir, name); !markdown || !s.file(kindCommand, path, prefix+stem) {
			s.commands(path, prefix+name+":")
		}
	}
}

func (s *scan) file(kind, path, name string) (found bool) {
	target, ok := s.follow(path)
	if !ok {
		return false
	}
	matter, err := readFrontMatter(target)
	if err != nil {
		return false
	}
	if kind == kindSkill && isSkillName(matter.name) {
		name = matter.name
	}
	name = strings.ToValidUTF8(s.root.NamePrefix+name, "\ufffd")
	s.add(stream.Listed{Name: name, Description: matter.description, InputHint: matter.inputHint, Kind: kind, Origin: s.root.Origin})
	return true
}
