package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bobbin.dev/bobbin/bridgepod/proc"
)

// run runs a command, and describes its failure by the end of its output. Stdout joins that output
// unless the command has its own.
func run(ctx context.Context, cmd *exec.Cmd) error {
	output := &proc.LastLines{}
	cmd.Stderr = output
	if cmd.Stdout == nil {
		cmd.Stdout = output
	}
	// A daemon that the command leaves behind may keep the pipes open.
	cmd.WaitDelay = 2 * time.Second
	err := proc.Start(cmd)
	if err == nil {
		err = proc.Wait(cmd)
	}
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return output.Explain(err)
}

// git runs git in one repository, with no prompt, hook or transport that runs a command.
type git struct {
	dir string
	env []string
}

func (v *Volume) git(dir string) git {
	return git{dir: dir, env: v.Env}.with(
		"GIT_TERMINAL_PROMPT=0",
		"SSH_ASKPASS_REQUIRE=never",
		"GCM_INTERACTIVE=never",
		"GIT_ALLOW_PROTOCOL=https:http:ssh:git:file",
		// A workspace that is no repository must not be taken for part of one above it.
		"GIT_CEILING_DIRECTORIES="+filepath.Dir(dir),
	)
}

func (g git) with(variables ...string) git {
	return git{dir: g.dir, env: slices.Concat(g.env, variables)}
}

var gitSettings = []string{
	"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false",
	"-c", "commit.gpgSign=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
}

func (g git) pipe(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(gitSettings, args)...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout = g.dir, g.env, stdin, stdout
	err := run(ctx, cmd)
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("git is not in the Provider's image")
	} else if err != nil {
		return fmt.Errorf("git %s: %w", args[0], err)
	}
	return nil
}

func (g git) run(ctx context.Context, args ...string) error { return g.pipe(ctx, nil, nil, args...) }

func (g git) output(ctx context.Context, args ...string) (string, error) {
	var stdout bytes.Buffer
	err := g.pipe(ctx, nil, &stdout, args...)
	return strings.TrimSpace(stdout.String()), err
}

// commit resolves a name, or returns "" if it names no commit.
func (g git) commit(ctx context.Context, name string) string {
	id, _ := g.output(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}")
	return id
}

// checkRef refuses a name that git could read as an option, a refspec or an expression.
func (g git) checkRef(ctx context.Context, name string) error {
	err := g.run(ctx, "check-ref-format", "refs/heads/"+name)
	if _, refused := errors.AsType[*exec.ExitError](err); refused || strings.HasPrefix(name, "-") || strings.HasPrefix(name, "+") {
		return fmt.Errorf("%q is not a valid name for a branch, tag or commit", name)
	}
	return err
}

func checkURL(url string) error {
	if url == "" || strings.HasPrefix(url, "-") {
		return fmt.Errorf("%q is not a git URL", url)
	}
	return nil
}
