package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"bobbin.dev/bobbin/bridgepod/inspect"
	"bobbin.dev/bobbin/bridgepod/stream"
)

const (
	// maxSetupOutput is as much of a set-up command's output as the timeline gets.
	maxSetupOutput = 256 << 10
	// outputInterval gathers lines, so that a talkative command makes few events.
	outputInterval = 250 * time.Millisecond
)

// noteCheckout remembers the files that git would change by merely staging them, as it does when
// .gitattributes asks for other line ends, or for Git LFS, than a file was committed with.
func (r *repository) noteCheckout(ctx context.Context) error {
	attributes, err := r.output(ctx, "ls-files", "--", ":(glob)**/.gitattributes")
	if err != nil || attributes == "" {
		return err
	}
	staged, err := r.privateIndex()
	if err != nil {
		return err
	}
	if err := staged.run(ctx, "add", "--renormalize", "."); err != nil {
		return err
	}
	return staged.noteNotWork(ctx, r.Cloned)
}

// noteNotWork remembers how the index differs from a tree, as changes that are not the agent's.
func (i index) noteNotWork(ctx context.Context, from string) error {
	changes, err := i.changesSince(ctx, from)
	for _, c := range changes {
		i.repository.SetUp = append(i.repository.SetUp, []byte(entry(c.after, c.path)))
	}
	return err
}

// setUp runs the Provider's command, and remembers what it changed.
func (r *repository) setUp(ctx context.Context, task stream.Task) error {
	if len(task.Prepare.Setup) > 0 {
		before, err := r.capture(ctx)
		if err != nil {
			return err
		}
		if err := r.volume.runSetup(ctx, r.dir, task); err != nil {
			return err
		}
		if err := r.noteSetUp(ctx, before); err != nil {
			return fmt.Errorf("noting what the set-up changed: %w", err)
		}
	}
	r.Submodules = r.changedSubmodules(ctx)
	return nil
}

func (r *repository) noteSetUp(ctx context.Context, before work) error {
	if err := r.ignoreDependencies(ctx, before); err != nil {
		return err
	}
	staged, err := r.privateIndex()
	if err != nil {
		return err
	}
	if err := staged.addAll(ctx, &before); err != nil {
		return err
	}
	return staged.noteNotWork(ctx, before.tree)
}

// ignoreDependencies has git pass over the folders of dependencies that the set-up made, which it would
// otherwise read again after each turn.
func (r *repository) ignoreDependencies(ctx context.Context, before work) error {
	untracked, err := r.fields(ctx, "ls-files", "-z", "--others", "--directory", "--exclude-standard")
	if err != nil {
		return err
	}
	var patterns string
	for _, name := range untracked {
		folder, isFolder := strings.CutSuffix(name, "/")
		if !isFolder || !inspect.IsDependencyFolder(path.Base(folder)) || strings.ContainsAny(folder, "*?[\\\n") {
			continue
		}
		if wasThere := r.run(ctx, "cat-file", "-e", before.tree+":"+folder) == nil; !wasThere {
			patterns += "\n/" + name + "\n"
		}
	}
	if patterns == "" {
		return nil
	}
	exclude := filepath.Join(r.gitDir(), "info", "exclude")
	earlier, _ := os.ReadFile(exclude) // An image without git's templates has none.
	return errors.Join(os.MkdirAll(filepath.Dir(exclude), 0o755), os.WriteFile(exclude, append(earlier, patterns...), 0o644))
}

func (v *Volume) runSetup(ctx context.Context, dir string, task stream.Task) error {
	ctx, cancel := within(ctx, setupLimit)
	defer cancel()
	command := task.Prepare.Setup
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = dir
	cmd.Env = v.Env
	var watchers []io.Writer
	if v.Output != nil {
		lines := &lineRelay{room: maxSetupOutput, send: func(text string) {
			v.Output(stream.TaskOutput{ID: task.ID, Text: v.withoutProxy(text)})
		}}
		defer lines.close()
		watchers = append(watchers, lines)
	}
	if err := run(ctx, cmd, watchers...); err != nil {
		return fmt.Errorf("the set-up command %q failed: %w", command[0], err)
	}
	return nil
}

// lineRelay sends whole lines, since half a secret could not be masked.
type lineRelay struct {
	send func(string)

	mu      sync.Mutex
	pending []byte
	// room is negative once output was left out.
	room  int
	timer *time.Timer
}

func (l *lineRelay) Write(text []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.room < 0 {
		return len(text), nil
	}
	l.room -= len(text)
	if l.room >= 0 {
		l.pending = append(l.pending, text...)
	} else {
		l.pending = append(l.pending[:bytes.LastIndexByte(l.pending, '\n')+1], "[the rest of the output is left out]\n"...)
	}
	if l.timer == nil {
		l.timer = time.AfterFunc(outputInterval, l.flush)
	}
	return len(text), nil
}

func (l *lineRelay) flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.timer = nil
	if end := bytes.LastIndexByte(l.pending, '\n') + 1; end > 0 {
		l.send(string(l.pending[:end]))
		l.pending = l.pending[end:]
	}
}

func (l *lineRelay) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer != nil {
		l.timer.Stop()
	}
	if len(l.pending) > 0 {
		l.send(string(l.pending))
	}
	l.pending = nil
	l.room = -1
}
