package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"bobbin.dev/bobbin/bridgepod/link"
	"bobbin.dev/bobbin/bridgepod/snapshot"
	"bobbin.dev/bobbin/bridgepod/stream"
)

// bundle is a snapshot that is not uploaded yet.
type bundle struct {
	packed
	// refs maps the bundle's refs to their commits.
	refs map[string]string
	base string
}

// saveSnapshot uploads the work, unless the store has it already. It gives the files that hold a Secret's value.
func (r *repository) saveSnapshot(ctx context.Context, w work, away elsewhere, stored string) (secret []string, err error) {
	for _, path := range away.submodules {
		r.leaveOut(path, "the changes are in a submodule")
	}
	b, err := r.bundleOf(ctx, w, away.branches)
	if err != nil {
		return nil, err
	}
	if b.HoldsSecret() || b.totalSize() > stream.MaxSnapshot {
		b, secret, err = r.reducedBundle(ctx, w, away.branches)
		if err != nil {
			return secret, err
		}
	}
	if err := r.addLFS(ctx, &b); err != nil {
		return secret, err
	}
	header := b.header()
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(header)))
	if digest != stored {
		file, err := os.Open(b.path)
		if err != nil {
			return secret, err
		}
		defer file.Close()
		if err := exchange(ctx, http.MethodPut, r.grantURL+link.GrantSnapshot, io.MultiReader(strings.NewReader(header), file), nil); err != nil {
			return secret, err
		}
	}
	r.report.Digest = digest
	return secret, nil
}

func (r *repository) leaveOut(what, why string) {
	r.report.LeftOut = append(r.report.LeftOut, what+" ("+why+")")
}

// anonymous makes commits that are the same whenever their content is.
func (r *repository) anonymous() git {
	var variables []string
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		variables = append(variables, role+"NAME=Bobbin", role+"EMAIL=agent@bobbin.invalid", role+"DATE=2000-01-01T00:00:00Z")
	}
	return r.with(variables...)
}

// newest dates a snapshot's own commits. To pack a commit, git walks through all of the history that is newer.
const newest = "GIT_COMMITTER_DATE=2099-01-01T00:00:00Z"

func (r *repository) bundleOf(ctx context.Context, w work, others map[string]string) (b bundle, err error) {
	manifest, err := json.Marshal(snapshot.Manifest{Cloned: r.Cloned, Conflicts: r.Conflicts}, link.Lenient)
	if err != nil {
		return b, err
	}
	commit, err := r.anonymous().with(newest).newCommit(ctx, w.tree, string(manifest), w.head)
	if err != nil {
		return b, err
	}
	b = bundle{refs: map[string]string{snapshot.WorkRef: commit}, base: w.base}
	for name, id := range others {
		b.refs[snapshot.OtherPrefix+name] = id
	}
	b.packed, err = r.pack(ctx, slices.Collect(maps.Values(b.refs)), []string{b.base}, nil)
	return b, err
}

// addLFS adds the content that the bundle's pointers stand for, which the server may not have.
func (r *repository) addLFS(ctx context.Context, b *bundle) error {
	var entries strings.Builder
	for _, object := range slices.Sorted(maps.Keys(b.lfsObjects())) {
		id, err := r.output(ctx, "hash-object", "-w", "--no-filters", snapshot.LFSPath(r.gitDir(), object))
		if err != nil {
			return err
		}
		fmt.Fprintf(&entries, "100644 blob %s\t%s\n", id, object)
	}
	if entries.Len() == 0 {
		return nil
	}
	tree, err := r.filter(ctx, entries.String(), "mktree")
	if err != nil {
		return err
	}
	b.refs[snapshot.LFSRef], err = r.anonymous().with(newest).newCommit(ctx, tree, "The objects of Git LFS")
	if err != nil {
		return err
	}
	b.packed, err = r.pack(ctx, slices.Collect(maps.Values(b.refs)), []string{b.base}, nil)
	return err
}

// header is what git's bundle format has before the pack.
func (b bundle) header() string {
	header := "# v2 git bundle\n"
	if len(b.refs[snapshot.WorkRef]) == 2*sha256.Size {
		header = "# v3 git bundle\n@object-format=sha256\n"
	}
	if b.base != "" {
		header += "-" + b.base + "\n"
	}
	for _, ref := range slices.Sorted(maps.Keys(b.refs)) {
		header += b.refs[ref] + " " + ref + "\n"
	}
	return header + "\n"
}

// restore makes a workspace what it was at a snapshot.
func (r *repository) restore(ctx context.Context) error {
	path := filepath.Join(r.scratch, "snapshot")
	err := exchange(ctx, http.MethodGet, r.grantURL+link.GrantSnapshot, nil, func(body io.Reader) error {
		content, err := io.ReadAll(body)
		return cmp.Or(err, os.WriteFile(path, content, 0o600))
	})
	if err != nil {
		return fmt.Errorf("downloading the snapshot: %w", err)
	}
	saved, err := snapshot.Load(ctx, r.pipe, path)
	if err != nil {
		return err
	}
	w, err := r.capture(ctx)
	if err != nil {
		return err
	}
	if err := r.show(ctx, w, saved.Tree); err != nil {
		return err
	}
	if saved.Head != "" {
		if err := r.run(ctx, "reset", "--quiet", saved.Head, "--"); err != nil {
			return err
		}
	}
	for name, commit := range saved.Others {
		if err := r.run(ctx, "update-ref", "refs/heads/"+name, commit); err != nil {
			return err
		}
	}
	r.Cloned = saved.Cloned
	r.Conflicts = saved.Conflicts
	r.Head = saved.Head
	r.followSubmodules(ctx)
	return nil
}
