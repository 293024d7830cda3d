package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A worktree is a folder that git worktree add has made. Git has made its name unique, and fit for a branch.
type worktree struct{ name, dir string }

// worktrees gives those that still exist.
func (r *repository) worktrees() (found []worktree) {
	records, _ := os.ReadDir(filepath.Join(r.gitDir(), "worktrees")) // Most repositories have none.
	for _, record := range records {
		folder := filepath.Join(r.gitDir(), "worktrees", record.Name())
		content, _ := os.ReadFile(filepath.Join(folder, "gitdir")) // Git too passes over a record without it.
		link := strings.TrimSpace(string(content))
		if !filepath.IsAbs(link) {
			link = filepath.Join(folder, link)
		}
		if info, err := os.Stat(link); err == nil && !info.IsDir() {
			found = append(found, worktree{record.Name(), filepath.Dir(link)})
		}
	}
	return found
}

// innerWorktrees gives the paths of those that lie inside the workspace.
func (r *repository) innerWorktrees() (paths []string) {
	root, _ := filepath.EvalSymlinks(r.dir) // Git records real paths.
	for _, other := range r.worktrees() {
		if path, err := filepath.Rel(root, other.dir); err == nil && filepath.IsLocal(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// workInWorktrees gives a commit, by name, for each worktree with work that is on no branch.
func (r *repository) workInWorktrees(ctx context.Context, w work) (map[string]string, error) {
	found := map[string]string{}
	for _, other := range r.worktrees() {
		commit, err := r.captureWorktree(ctx, other.dir)
		if err != nil {
			return nil, fmt.Errorf("reading the worktree %s: %w", filepath.Base(other.dir), err)
		}
		if commit != "" && r.hasOwnWork(ctx, w, commit) {
			found[worktreePrefix+other.name] = commit
		}
	}
	return found, nil
}

// captureWorktree gives a commit with a worktree's files, or "" if its branch has them all.
func (r *repository) captureWorktree(ctx context.Context, dir string) (string, error) {
	folder, err := os.MkdirTemp(r.scratch, "index-")
	if err != nil {
		return "", err
	}
	other := r.volume.git(dir).with("GIT_INDEX_FILE=" + filepath.Join(folder, "index"))
	head := other.commit(ctx, "HEAD")
	committed, err := r.treeOf(ctx, head)
	if err != nil {
		return "", err
	}
	if err := other.run(ctx, "read-tree", committed); err != nil {
		return "", err
	}
	if err := other.run(ctx, "add", "--all", "--no-warn-embedded-repo"); err != nil {
		return "", err
	}
	tree, err := other.output(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	if tree != committed {
		return r.anonymous().with(newest).newCommit(ctx, tree, "The files of a worktree", head)
	}
	if onBranch := other.run(ctx, "symbolic-ref", "--quiet", "HEAD") == nil; onBranch {
		return "", nil
	}
	return head, nil
}
