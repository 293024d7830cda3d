package reaper

import (
	"errors"
	"io"
	"os"
	"strconv"
	"syscall"
	"time"
)

// Command describes a tree's main process.
type Command struct {
	// Path is the program, and Args its whole argument list, from its name on.
	Path string
	Args []string
	// Env is the whole environment.
	Env []string
	Dir string
	// Log is the file that stdout and stderr are appended to.
	Log string
}

// Tree is a main process and all of its descendants.
type Tree struct {
	// PID is the id of the main process.
	PID int

	main     *os.Process
	lifeline *os.File
	done     chan struct{}
	code     int
}

// Start starts a tree.
func Start(c Command) (*Tree, error) {
	log, err := os.OpenFile(c.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	stdin, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	tree := &Tree{lifeline: lifeline, done: make(chan struct{})}
	if err := tree.start(c, stdin, log); err != nil {
		lifeline.Close()
		return nil, err
	}
	return tree, nil
}

func (t *Tree) start(c Command, stdin, log *os.File) error {
	reports, report, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reports.Close()
	reaper, err := os.StartProcess(self, append([]string{reaperName, c.Path}, c.Args...), &os.ProcAttr{
		Dir:   c.Dir,
		Env:   append([]string{}, c.Env...),
		Files: []*os.File{stdin, log, log, report},
		// A terminal's Ctrl-C must not kill the reaper before it has done its work.
		Sys: &syscall.SysProcAttr{Setsid: true},
	})
	report.Close()
	if err != nil {
		return err
	}
	go func() {
		t.code = -1
		if state, err := reaper.Wait(); err == nil {
			t.code = state.ExitCode()
		}
		t.lifeline.Close()
		close(t.done)
	}()
	text, _ := io.ReadAll(reports)
	t.PID, err = strconv.Atoi(string(text))
	if err != nil {
		return errors.New(string(text))
	}
	t.main, err = os.FindProcess(t.PID)
	return err
}

// Exited reports whether no process of the tree is left.
func (t *Tree) Exited() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// Wait waits until no process is left. It returns the main process's exit code, or 128 plus the signal that killed it.
func (t *Tree) Wait() int {
	<-t.done
	return t.code
}

// Terminate sends SIGTERM to the main process.
func (t *Tree) Terminate() { _ = t.main.Signal(syscall.SIGTERM) }

// Kill kills every process of the tree. It does not wait.
func (t *Tree) Kill() { t.lifeline.Close() }

// Stop terminates the tree, kills it after the grace period, and waits.
func (t *Tree) Stop(grace time.Duration) {
	t.Terminate()
	defer time.AfterFunc(grace, t.Kill).Stop()
	t.Wait()
}
