// Package checkout finds the checkout and builds its programs, for tests and tools.
package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// notSource lists the top-level folders that hold no input of a build.
var notSource = []string{".git", ".tools", ".dev", "bin", "dist"}

// Root returns the checkout that holds the working directory.
//
// It also keeps Go's test cache honest. The cache knows only the files that the test's own process looks
// at, and not those that a compiler or another program reads for it. So Root lists every folder of source,
// and any change in one then makes the test run again. A test that runs a program on the checkout must
// call Root, and not before TestMain's m.Run, which is when the cache starts to watch.
func Root() (string, error) {
	root, err := find()
	if err != nil {
		return "", err
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && filepath.Dir(path) == root && slices.Contains(notSource, entry.Name()) {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		return "", fmt.Errorf("listing the checkout: %w", err)
	}
	return root, nil
}

func find() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("finding the checkout: %w", err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "hack", "tools.sh")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("this must be run from within a checkout of Bobbin")
}

// Build brings the programs in bin/ up to date, and returns that folder. Suites that run at the same time
// take turns, so that none replaces a program that another has begun to use.
func Build(ctx context.Context) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	lock, err := os.Open(filepath.Join(root, "Makefile"))
	if err != nil {
		return "", fmt.Errorf("opening the build's lock: %w", err)
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", fmt.Errorf("waiting for another build: %w", err)
	}
	return filepath.Join(root, "bin"), run(ctx, root, "make", "build")
}

// BuildProgram builds one main package, such as "./test/puppet", into the file output.
func BuildProgram(ctx context.Context, pkg, output string) error {
	root, err := Root()
	if err != nil {
		return err
	}
	return run(ctx, root, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", output, pkg)
}

func run(ctx context.Context, root, program string, args ...string) error {
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = root
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("running %s: %w\n%s", command, err, output)
	}
	return nil
}
