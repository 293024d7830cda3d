package workspace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"bobbin.dev/bobbin/bridgepod/inspect"
	"bobbin.dev/bobbin/bridgepod/stream"
)

// reducer takes out of trees the files that a snapshot must not, or cannot, have.
type reducer struct {
	*repository
	base string
	// room is what the trees that are still to come may take.
	room int64
}

// reducedBundle has no history but what was pushed: the files, and those of each other branch, lie directly on that.
// It also gives the files of the workspace that hold a Secret's value.
func (r *repository) reducedBundle(ctx context.Context, w work, others map[string]string) (b bundle, secret []string, err error) {
	// The snapshot's own commit and trees need a little room too.
	reduce := &reducer{repository: r, base: w.base, room: stream.MaxSnapshot - 1<<20}
	reduce.keepPushed(ctx, w)
	w.tree, secret, err = reduce.tree(ctx, w.tree, "")
	if err != nil {
		return b, secret, err
	}
	flattened := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		tree, _, err := reduce.tree(ctx, others[name]+"^{tree}", " on "+name)
		if err != nil {
			return b, secret, err
		}
		flattened[name], err = r.anonymous().newCommit(ctx, tree, "The files of "+name, reduce.base)
		if err != nil {
			return b, secret, err
		}
	}
	w.head = reduce.base
	b, err = r.bundleOf(ctx, w, flattened)
	if err == nil && b.HoldsSecret() {
		err = inspect.Refuse(stream.ObstacleSecret, "a Secret's value is in the name of a file or a branch")
	}
	return b, secret, err
}

// keepPushed builds on the commits that the branch has, if they are fit themselves and leave room.
func (r *reducer) keepPushed(ctx context.Context, w work) {
	if !r.isAncestor(ctx, w.base, r.Seen) || !r.isAncestor(ctx, r.Seen, w.head) || r.Seen == w.base {
		return
	}
	pushed, err := r.pack(ctx, []string{r.Seen}, []string{w.base}, nil)
	if err == nil && !pushed.HoldsSecret() && pushed.totalSize() < r.room/2 {
		r.base = r.Seen
		r.room -= pushed.totalSize()
	}
}

// tree puts back the base's version of each unfit file. where is added to their names.
func (r *reducer) tree(ctx context.Context, tree, where string) (reduced string, secret []string, err error) {
	commit, err := r.anonymous().newCommit(ctx, tree, "Files", r.base)
	if err != nil {
		return "", nil, err
	}
	p, err := r.pack(ctx, []string{commit}, []string{r.base}, nil)
	if err != nil {
		return "", nil, err
	}
	base, err := r.treeOf(ctx, r.base)
	if err != nil {
		return "", nil, err
	}
	fields, err := r.fields(ctx, "diff-tree", "-r", "--raw", "-z", "--no-renames", tree, base)
	if err != nil {
		return "", nil, err
	}
	unfit := r.unfitFiles(p)
	var reverts []change
	for _, revert := range parseRaw(fields) {
		why, isUnfit := unfit[revert.path]
		if !isUnfit {
			continue
		}
		reverts = append(reverts, revert)
		// What the set-up made, the next set-up makes again.
		if !slices.ContainsFunc(r.SetUp, func(line []byte) bool { return string(line) == entry(revert.before, revert.path) }) {
			r.leaveOut(revert.path+where, why)
		}
	}
	reduced, err = r.amend(ctx, tree, reverts)
	return reduced, p.SecretPaths(), err
}

// unfitFiles picks those with a Secret's value, and then the largest until the rest fit. It says why for each.
func (r *reducer) unfitFiles(p packed) map[string]string {
	unfit := map[string]string{}
	fitsWhole := p.totalSize() <= r.room
	if fitsWhole {
		r.room -= p.totalSize()
	}
	for _, file := range slices.SortedFunc(slices.Values(p.Files), func(a, b inspect.File) int { return cmp.Compare(a.Size, b.Size) }) {
		switch {
		case file.Secret || len(r.secrets.In(file.Path)) > 0:
			unfit[file.Path] = "it holds a Secret's value"
		case fitsWhole:
		case file.Size > r.room:
			unfit[file.Path] = fmt.Sprintf("a snapshot has at most %d MiB", stream.MaxSnapshot>>20)
		default:
			r.room -= file.Size
		}
	}
	return unfit
}
