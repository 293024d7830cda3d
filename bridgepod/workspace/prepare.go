package workspace

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"bobbin.dev/bobbin/bridgepod/stream"
)

func (v *Volume) prepare(ctx context.Context, thread string, request stream.Prepare, transferURL string) (result stream.TaskResult, err error) {
	dir := v.Path(thread)
	ready, err := v.prepared(thread)
	if err != nil {
		return result, err
	}
	if !ready {
		if err := v.create(ctx, thread, request, transferURL); err != nil {
			_ = RemoveAll(dir) // It would be made again, and may be what filled the volume.
			return result, err
		}
	}
	result.Path, result.Created = dir, !ready
	if _, err := os.Lstat(dir + "/.git"); err == nil {
		result.Commit = v.git(dir).commit(ctx, "HEAD")
	}
	return result, nil
}

func (v *Volume) create(ctx context.Context, thread string, request stream.Prepare, transferURL string) error {
	dir := v.Path(thread)
	if err := v.clear(thread); err != nil {
		return err
	}
	err := os.Mkdir(dir, 0o755)
	switch {
	case err != nil:
	case request.CopyOf != "":
		err = v.copy(ctx, request.CopyOf, thread)
	case request.Import != "":
		err = v.download(ctx, thread, transferURL)
	case request.Git != nil:
		if err = v.clone(ctx, dir, *request.Git); err == nil {
			err = v.setUp(ctx, dir, request.Setup)
		}
	}
	if err != nil {
		return err
	}
	return os.Remove(dir + unfinishedSuffix)
}

func (v *Volume) clone(ctx context.Context, dir string, source stream.Git) error {
	ctx, cancel := within(ctx, cloneLimit)
	defer cancel()
	repository := v.git(dir)
	url, ref := strings.TrimSpace(source.URL), strings.TrimSpace(source.Ref)
	if err := checkURL(url); err != nil {
		return err
	}
	// Without --no-local, a path's objects would be shared by hard links.
	args := []string{"clone", "--quiet", "--no-local", "--origin=origin"}
	if ref != "" {
		if err := repository.checkRef(ctx, ref); err != nil {
			return err
		}
		args = append(args, "--no-checkout")
	}
	if err := repository.run(ctx, append(args, "--", url, ".")...); err != nil {
		return err
	}
	if ref != "" {
		if err := checkOut(ctx, repository, ref); err != nil {
			return err
		}
	}
	base := repository.commit(ctx, "HEAD")
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return os.WriteFile(dir+baseSuffix, []byte(base), 0o644)
}

func checkOut(ctx context.Context, repository git, ref string) error {
	branch := strings.TrimPrefix(ref, "refs/heads/")
	if remote := "refs/remotes/origin/" + branch; branch != "HEAD" && repository.commit(ctx, remote) != "" {
		return repository.run(ctx, "checkout", "--quiet", "--track", "-B", branch, remote, "--")
	}
	commit := repository.commit(ctx, ref)
	if commit == "" {
		// A clone has only branches and tags; this may be a pull request's ref or its commit.
		if err := repository.run(ctx, "fetch", "--quiet", "--", "origin", ref); err != nil {
			return fmt.Errorf("finding %q in the repository: %w", ref, err)
		}
		commit = "FETCH_HEAD"
	}
	return repository.run(ctx, "checkout", "--quiet", "--detach", commit, "--")
}

func (v *Volume) setUp(ctx context.Context, dir string, command []string) error {
	if len(command) == 0 {
		return nil
	}
	ctx, cancel := within(ctx, setupLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, v.Env
	if err := run(ctx, cmd); err != nil {
		return fmt.Errorf("the set-up command %q failed: %w", command[0], err)
	}
	return nil
}
