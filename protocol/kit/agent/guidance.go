package agent

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bobbin.dev/bobbin/protocol/kit"
)

const (
	maxGuidanceBytes = 256 << 10
	// maxNestedBytes bounds what every request carries for folders that the agent may never enter.
	maxNestedBytes = 32 << 10
	maxImportDepth = 5
)

// commonGuidance are the files that any agent gets the first of, from a repository with none of its own.
var commonGuidance = []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md"}

// Guidance names what an agent would read in a repository that it trusted. It stops reading these files
// when it is told not to load the repository's settings, so the bridge reads them in its place.
type Guidance struct {
	// Files are the agent's own top-level files. With none of them there, it gets the first of
	// AGENTS.md, CLAUDE.md and GEMINI.md.
	Files []string
	// More are patterns of further files, in which ** spans folders.
	More []string
	// Nested has the top-level files' namesakes in subfolders read too.
	Nested bool
}

// ReadGuidance gives the workspace's guidance, with the files that it imports as @PATH, as text for the
// agent's system prompt. It warns of anything that it leaves out.
func (t *Thread) ReadGuidance(g Guidance) string {
	r := &guidanceReader{thread: t, seen: map[string]bool{}, room: maxGuidanceBytes}
	top := slices.DeleteFunc(slices.Clone(g.Files), t.lacks)
	if common := slices.DeleteFunc(slices.Clone(commonGuidance), t.lacks); len(top) == 0 && len(common) > 0 {
		top = common[:1]
	}
	for _, name := range top {
		r.add(name, "", 0)
	}
	for _, pattern := range g.More {
		names, err := doublestar.Glob(os.DirFS(t.Cwd), path.Clean(pattern), doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		if err != nil || !filepath.IsLocal(pattern) || strings.Contains(pattern, "://") {
			r.leaveOut(pattern, "is not a pattern of files in the workspace")
		}
		for _, name := range names {
			r.add(name, "", 0)
		}
	}
	if g.Nested {
		r.addNested(slices.Concat(g.Files, top))
	}
	if r.problems != nil {
		t.warnOfRepository("Some of the repository's guidance is left out", strings.Join(r.problems, "\n"))
	}
	return r.text.String()
}

// WarnOfSettings says which of these files and folders the workspace has, since the agent is kept from them.
func (t *Thread) WarnOfSettings(names ...string) {
	if found := slices.DeleteFunc(slices.Clone(names), t.lacks); len(found) > 0 {
		t.warnOfRepository("The repository's settings for "+t.Program.Name+" are not loaded", strings.Join(found, ", "))
	}
}

func (t *Thread) warnOfRepository(summary, details string) {
	warning := kit.Warning(summary, details)
	warning.Category = "config"
	t.Emit(warning)
}

func (t *Thread) lacks(name string) bool {
	_, err := os.Lstat(filepath.Join(t.Cwd, name))
	return err != nil
}

type guidanceReader struct {
	thread   *Thread
	text     strings.Builder
	seen     map[string]bool
	room     int
	problems []string
}

func (r *guidanceReader) leaveOut(name, why string) {
	r.problems = append(r.problems, name+" "+why+".")
}

// add appends a file and its imports. The scope says where the file applies, if not everywhere.
func (r *guidanceReader) add(name, scope string, depth int) {
	target, inside := r.thread.inWorkspace(r.thread.Path(name))
	if !inside {
		r.leaveOut(name, "is missing, or is outside the workspace")
		return
	}
	if r.seen[target] {
		return
	}
	r.seen[target] = true
	content, err := readText(r.thread.Cwd, target, r.room+1)
	switch {
	case err != nil:
		r.leaveOut(name, "cannot be read: "+err.Error())
		return
	case len(content) > r.room:
		content = strings.ToValidUTF8(content[:r.room], "") + "\n\n(Read " + name + " for the rest.)"
		r.leaveOut(name, "is cut short, since guidance is limited to 256 KiB; the agent is told to read the rest")
	case scopedRule.MatchString(content):
		scope = ", for files that match its paths"
	}
	r.room = max(0, r.room-len(content))
	fmt.Fprintf(&r.text, "\n\nThe repository's %s says%s:\n\n%s", name, scope, content)
	for _, imported := range r.imports(name, content) {
		if depth == maxImportDepth {
			r.leaveOut(imported, "is imported more than five files deep")
		} else {
			r.add(imported, scope, depth+1)
		}
	}
}

var (
	// scopedRule is front matter that limits a file to some paths.
	scopedRule = regexp.MustCompile(`\A---\r?\n(?:[^-].*\n|- .*\n)*?paths:`)
	code       = regexp.MustCompile("(?s)```.*?```|~~~.*?~~~|`[^`\n]*`")
	importMark = regexp.MustCompile(`(?:^|\s)@((?:[^\s\\]|\\ )+)`)
)

// imports lists the files that a text names as @PATH, outside code. Most other words after an @ name
// people or packages, so one that is no file counts only if it is Markdown.
func (r *guidanceReader) imports(from, content string) (names []string) {
	for _, match := range importMark.FindAllStringSubmatch(code.ReplaceAllString(content, " "), -1) {
		name, _, _ := strings.Cut(strings.ReplaceAll(match[1], `\ `, " "), "#")
		name = strings.TrimRight(name, ".,;:!?)")
		if !filepath.IsAbs(name) && !strings.HasPrefix(name, "~/") {
			name = filepath.Join(filepath.Dir(from), name)
		}
		info, err := os.Stat(r.thread.Path(name))
		if err == nil && info.Mode().IsRegular() || filepath.Ext(name) == ".md" {
			names = append(names, name)
		}
	}
	return names
}

// addNested appends the subfolders' files while they are few, and only names the rest.
func (r *guidanceReader) addNested(basenames []string) {
	before := r.text.Len()
	// The walk goes on past a folder that cannot be read.
	_ = fs.WalkDir(os.DirFS(r.thread.Cwd), ".", func(name string, entry fs.DirEntry, _ error) error {
		folder := path.Dir(name)
		switch {
		case name == ".":
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.IsDir() || folder == "." || !slices.Contains(basenames, entry.Name()):
		case r.text.Len()-before+size(entry) <= maxNestedBytes:
			r.add(name, ", for work under "+folder+"/", 0)
		default:
			fmt.Fprintf(&r.text, "\n\nRead the repository's %s before you work under %s/.", name, folder)
		}
		return nil
	})
}

func size(entry fs.DirEntry) int {
	info, err := entry.Info()
	if err != nil {
		return 0
	}
	return int(info.Size())
}

// readText reads the start of a file as editors save it: in UTF-8, or in UTF-16 with a byte order mark.
func readText(dir, name string, limit int) (string, error) {
	// Opening a named pipe would wait for ever.
	if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.Mode().IsRegular() {
		return "", fs.ErrInvalid
	}
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	content, err := io.ReadAll(io.LimitReader(decoded, int64(limit)))
	return string(content), err
}
