package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"bobbin.dev/bobbin/bridgepod/stream"
)

func (v *Volume) finish(ctx context.Context, thread string, push *stream.Push) (result stream.TaskResult, err error) {
	ctx, cancel := within(ctx, finishLimit)
	defer cancel()
	if err := v.requirePrepared(thread); err != nil {
		return result, err
	}
	dir := v.Path(thread)
	base, err := os.ReadFile(dir + baseSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return result, errors.New("the workspace was not cloned from git")
	} else if err != nil {
		return result, err
	}
	scratch, err := os.MkdirTemp(v.TempDir, "finish-")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(scratch)
	repository := v.git(dir).with("GIT_WORK_TREE=" + dir)
	result, err = compare(ctx, repository, string(base), scratch)
	if err == nil && push != nil {
		result.Pushed, err = v.publish(ctx, repository, *push, scratch)
	}
	result.Commit = repository.commit(ctx, "HEAD")
	return result, err
}

// compare stages everything in a copy of the index, and compares that with base.
func compare(ctx context.Context, repository git, base, scratch string) (result stream.TaskResult, err error) {
	index := filepath.Join(scratch, "index")
	if err := copyIndex(filepath.Join(repository.dir, ".git", "index"), index); err != nil {
		return result, err
	}
	repository = repository.with("GIT_INDEX_FILE=" + index)
	if err := repository.run(ctx, "add", "--all"); err != nil {
		return result, err
	}
	if base == "" { // The repository was empty.
		if base, err = repository.output(ctx, "hash-object", "-t", "tree", os.DevNull); err != nil {
			return result, err
		}
	}
	// diff-index, unlike diff, ignores the settings that colour, filter or reshape a patch.
	var counts bytes.Buffer
	if err := repository.pipe(ctx, nil, &counts, "diff-index", "--cached", "--numstat", "-z", "--end-of-options", base, "--"); err != nil {
		return result, err
	}
	for entry := range strings.SplitSeq(counts.String(), "\x00") {
		fields := strings.SplitN(entry, "\t", 3)
		if len(fields) < 3 {
			continue
		}
		if result.FilesChanged++; result.FilesChanged <= stream.MaxChanges {
			added, _ := strconv.Atoi(fields[0]) // A binary file has dashes, which count as zero.
			removed, _ := strconv.Atoi(fields[1])
			result.Changes = append(result.Changes, stream.Change{Path: fields[2], Added: added, Removed: removed})
		}
	}
	patch := &boundedPatch{limit: stream.MaxDiff}
	err = repository.pipe(ctx, nil, patch, "diff-index", "--cached", "--patch", "--end-of-options", base, "--")
	if err != nil && !patch.cut {
		return result, err
	}
	result.Diff, result.DiffCut = string(patch.text), patch.cut || result.FilesChanged > stream.MaxChanges
	return result, nil
}

// copyIndex keeps the time of modification, by which git tells which entries it can trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, content, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// boundedPatch keeps the whole lines that fit in its limit, and then fails, which stops git.
type boundedPatch struct {
	limit int
	text  []byte
	cut   bool
}

func (b *boundedPatch) Write(text []byte) (int, error) {
	if b.text = append(b.text, text...); len(b.text) > b.limit {
		b.text, b.cut = b.text[:bytes.LastIndexByte(b.text[:b.limit], '\n')+1], true
		return 0, errors.New("the diff is too long")
	}
	return len(text), nil
}

func (v *Volume) publish(ctx context.Context, repository git, push stream.Push, scratch string) (pushed bool, err error) {
	url := strings.TrimSpace(push.URL)
	if err := errors.Join(checkURL(url), repository.checkRef(ctx, push.Branch)); err != nil {
		return false, err
	}
	if err := v.commitAll(ctx, repository, push); err != nil {
		return false, err
	}
	head := repository.commit(ctx, "HEAD")
	if head == "" {
		return false, context.Cause(ctx) // An empty repository has nothing to push.
	}
	// The push starts from a repository that shares only the objects, so that nothing in the
	// workspace's configuration can send it elsewhere.
	format, err := repository.output(ctx, "rev-parse", "--show-object-format")
	if err != nil {
		return false, err
	}
	if err := v.git(scratch).run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+format, "outbox"); err != nil {
		return false, err
	}
	own := filepath.Join(repository.dir, ".git")
	outbox := v.git(scratch).with("GIT_DIR=outbox", "GIT_OBJECT_DIRECTORY="+own+"/objects", "GIT_SHALLOW_FILE="+own+"/shallow")
	if err := outbox.run(ctx, "push", "--quiet", "--", url, head+":refs/heads/"+push.Branch); err != nil {
		return false, fmt.Errorf("pushing to branch %s: %w", push.Branch, err)
	}
	return true, nil
}

func (v *Volume) commitAll(ctx context.Context, repository git, push stream.Push) error {
	// Staging would mark a conflict as resolved, and the push would publish its markers.
	if conflicts, err := repository.output(ctx, "ls-files", "--unmerged"); err != nil || conflicts != "" {
		return cmp.Or(err, errors.New("nothing was pushed, because the workspace has unresolved merge conflicts"))
	}
	if err := repository.run(ctx, "add", "--all"); err != nil {
		return err
	}
	staged, err := repository.output(ctx, "diff", "--cached", "--name-only")
	if err != nil || staged == "" {
		return err
	}
	message := cmp.Or(strings.TrimSpace(push.Message), "Save the agent's work")
	if push.Compose && v.Compose != nil {
		message = cmp.Or(v.Compose(ctx, stagedDiff(ctx, repository)), message)
	}
	return repository.pipe(ctx, strings.NewReader(message), nil, "commit", "--quiet", "--cleanup=whitespace", "--file=-")
}

// maxDescribed is as much of a diff as a model is shown.
const maxDescribed = 32 << 10

// hunkHeading ends with a line that git cuts short, and part of a secret would not be masked.
var hunkHeading = regexp.MustCompile(`(?m)^(@@ [^@\n]* @@).*$`)

// stagedDiff lists the files first, so that those whose patches do not fit are still named.
func stagedDiff(ctx context.Context, repository git) string {
	patch := &boundedPatch{limit: maxDescribed}
	// Reaching the limit fails git, and any start of the diff will do.
	_ = repository.pipe(ctx, nil, patch, "diff", "--cached", "--no-color", "--no-ext-diff", "--no-textconv", "--numstat", "--patch")
	return hunkHeading.ReplaceAllString(string(patch.text), "$1")
}
