package gitea

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// LargeVar names the variable that holds the path of a repository for PushLarge, such as a clone of a
// public project.
const LargeVar = "BOBBIN_LARGE_REPOSITORY"

// The size of the repository that is generated without one.
const (
	largeCommits = 10_000
	largeFiles   = 2_000
)

// PushLarge fills an empty repository's branch main with the history of the one that LargeVar names, or
// else with a generated one.
func (s *Server) PushLarge(ctx context.Context, url string) error {
	source := os.Getenv(LargeVar)
	if source == "" {
		source = filepath.Join(s.dir, "large.git")
		if err := generate(ctx, source); err != nil {
			return fmt.Errorf("generating a large repository: %w", err)
		}
	}
	return git(ctx, nil, "-C", source, "push", "--quiet", s.Authorised(url), "HEAD:refs/heads/main")
}

// generate writes every file in the first commit, and changes one in each of the others.
func generate(ctx context.Context, dir string) error {
	var history bytes.Buffer
	write := func(file, version int) {
		content := strings.Repeat(fmt.Sprintf("A line of file %d.\n", file), 100) + fmt.Sprintf("Version %d.\n", version)
		fmt.Fprintf(&history, "M 100644 inline part%d/file%d.txt\ndata %d\n%s\n", file%40, file, len(content), content)
	}
	for commit := range largeCommits {
		fmt.Fprintf(&history, "commit refs/heads/main\ncommitter Test <test@example.com> %d +0000\ndata 7\nChange\n", 1_600_000_000+commit)
		for file := 0; commit == 0 && file < largeFiles; file++ {
			write(file, 0)
		}
		write(commit%largeFiles, commit)
	}
	if err := git(ctx, nil, "init", "--quiet", "--bare", "--initial-branch=main", dir); err != nil {
		return err
	}
	return git(ctx, history.Bytes(), "-C", dir, "fast-import", "--quiet")
}

func git(ctx context.Context, input []byte, args ...string) error {
	command := exec.CommandContext(ctx, "git", args...)
	command.Stdin = bytes.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("running git: %w: %s", err, output)
	}
	return nil
}
