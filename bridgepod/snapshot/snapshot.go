// Package snapshot defines the git bundle that holds a thread's work, and puts one into a repository.
// Pods use it to go on from a snapshot, and the CLI to check one out.
//
// A bundle needs only the base branch. Its WorkRef is a commit with all of the workspace's files, whose
// parent is the agent's HEAD, and whose message is a Manifest.
package snapshot

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
)

// The refs of a bundle.
const (
	Prefix  = "refs/bobbin/"
	WorkRef = Prefix + "work"
	// LFSRef has the objects of Git LFS that the work adds, as files named after their ids.
	LFSRef = Prefix + "lfs"
	// OtherPrefix is followed by the name of a branch or a stash that has commits which HEAD lacks.
	OtherPrefix = Prefix + "other/"
)

// Manifest is what a workspace must know to go on from a snapshot.
type Manifest struct {
	// Cloned is the commit that the thread began at.
	Cloned string `json:"cloned,omitempty"`
	// Conflicts are files that may still have conflict markers.
	Conflicts []string `json:"conflicts,omitempty"`
}

// Git runs git in a repository. Stdin and stdout may be nil.
type Git func(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error

func (g Git) output(ctx context.Context, args ...string) (string, error) {
	var stdout strings.Builder
	err := g(ctx, nil, &stdout, args...)
	return strings.TrimSpace(stdout.String()), err
}

// Snapshot is one whose objects are in a repository.
type Snapshot struct {
	Manifest
	// Head is the agent's latest commit, or empty if there is none. Tree has its files, committed or not.
	Head, Tree string
	// Others maps the names of the agent's other branches and stashes to their commits.
	Others map[string]string
}

// Load adds a bundle's objects to a clone. It changes no ref and no file of the working tree.
func Load(ctx context.Context, git Git, bundle string) (Snapshot, error) {
	if err := fetchPrerequisites(ctx, git, bundle); err != nil {
		return Snapshot{}, err
	}
	refs, err := git.output(ctx, "bundle", "unbundle", bundle)
	if err != nil {
		return Snapshot{}, fmt.Errorf("unpacking the snapshot: %w", err)
	}
	loaded := Snapshot{Others: map[string]string{}}
	for line := range strings.Lines(refs) {
		id, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch name, isOther := strings.CutPrefix(ref, OtherPrefix); {
		case isOther:
			loaded.Others[name] = id
		case ref == LFSRef:
			err = loadLFS(ctx, git, id)
		case ref == WorkRef:
			err = loaded.describe(ctx, git, id)
		}
		if err != nil {
			return Snapshot{}, fmt.Errorf("reading the snapshot: %w", err)
		}
	}
	if loaded.Tree == "" {
		return Snapshot{}, fmt.Errorf("the snapshot has no %s", WorkRef)
	}
	return loaded, nil
}

func (s *Snapshot) describe(ctx context.Context, git Git, commit string) error {
	text, err := git.output(ctx, "cat-file", "commit", commit)
	if err != nil {
		return err
	}
	headers, message, _ := strings.Cut(text, "\n\n")
	for line := range strings.Lines(headers) {
		switch name, value, _ := strings.Cut(strings.TrimSpace(line), " "); name {
		case "tree":
			s.Tree = value
		case "parent":
			s.Head = value
		}
	}
	return json.Unmarshal([]byte(message), &s.Manifest)
}

var prerequisite = regexp.MustCompile(`(?m)^-([0-9a-f]{40,64})`)

// fetchPrerequisites gets the commits that a bundle builds on and a clone lacks, as a shallow or an old
// one may, or one of a repository whose base branch was rewritten.
func fetchPrerequisites(ctx context.Context, git Git, bundle string) error {
	content, err := os.ReadFile(bundle)
	if err != nil {
		return err
	}
	header, _, _ := strings.Cut(string(content[:min(len(content), 1<<20)]), "\n\n")
	for _, match := range prerequisite.FindAllStringSubmatch(header, -1) {
		if git(ctx, nil, nil, "cat-file", "-e", match[1]) == nil {
			continue
		}
		if err := git(ctx, nil, nil, "fetch", "--quiet", "--no-tags", "origin", match[1]); err != nil {
			return fmt.Errorf("fetching commit %.12s, which the snapshot builds on: %w", match[1], err)
		}
	}
	return nil
}

var lfsID = regexp.MustCompile(`(?m)^[0-9a-f]{64}$`)

// LFSPath is where a repository keeps an object of Git LFS.
func LFSPath(gitDir, id string) string {
	return filepath.Join(gitDir, "lfs", "objects", id[:2], id[2:4], id)
}

func loadLFS(ctx context.Context, git Git, commit string) error {
	gitDir, err := git.output(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return err
	}
	names, err := git.output(ctx, "ls-tree", "--full-tree", "--name-only", commit)
	if err != nil {
		return err
	}
	for _, id := range lfsID.FindAllString(names, -1) {
		var content strings.Builder
		if err := git(ctx, nil, &content, "cat-file", "blob", commit+":"+id); err != nil {
			return err
		}
		if err := writeLFS(LFSPath(gitDir, id), content.String()); err != nil {
			return err
		}
	}
	return nil
}

// writeLFS never replaces an object, since the one in a snapshot comes from the agent's container.
func writeLFS(path, content string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}
