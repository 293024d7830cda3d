package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"bobbin.dev/bobbin/protocol"
)

const (
	// exitTimeout is how long a child has to save its state once its input has ended.
	exitTimeout = 2 * time.Second
	// drainTimeout is how long a descendant may keep a dead child's output open.
	drainTimeout = 500 * time.Millisecond
	stderrBytes  = 4000
)

// Child is an agent process that reads and writes one JSON object a line.
type Child struct {
	cmd    *exec.Cmd
	stdout *os.File
	stderr tail
	exited chan struct{}
	done   chan struct{}

	writing sync.Mutex
	stdin   *os.File

	mu          sync.Mutex
	lastID      int64
	waiting     map[int64]func([]byte)
	descendants []*os.Process
}

// lookPath searches the child's PATH, and not the bridge's. Relative entries would name the workspace.
func lookPath(name string, env Env) (string, error) {
	if strings.Contains(name, "/") {
		if path, err := exec.LookPath(name); err == nil {
			return filepath.Abs(path)
		}
	} else {
		for _, dir := range filepath.SplitList(env["PATH"]) {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
				return path, nil
			}
		}
	}
	return "", protocol.Errorf(protocol.CodeMissingExecutable, "the program %q is not installed in the image, or is not on its PATH", name)
}

// configure gives a command a session of its own, which has no terminal, and has it die with the bridge.
func configure(cmd *exec.Cmd, dir string, env Env, stderr *tail) {
	cmd.Dir = dir
	cmd.Env = append(env.list(), "PWD="+dir)
	cmd.Stderr = stderr
	cmd.WaitDelay = drainTimeout
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

func startChild(name string, args []string, dir string, env Env) (*Child, error) {
	path, err := lookPath(name, env)
	if err != nil {
		return nil, err
	}
	c := &Child{cmd: exec.Command(path, args...), exited: make(chan struct{}), done: make(chan struct{}), waiting: map[int64]func([]byte){}}
	configure(c.cmd, dir, env, &c.stderr)
	theirIn, stdin, inErr := os.Pipe()
	stdout, theirOut, outErr := os.Pipe()
	c.stdin = stdin
	c.stdout = stdout
	c.cmd.Stdin = theirIn
	c.cmd.Stdout = theirOut
	err = errors.Join(inErr, outErr)
	if err == nil {
		err = c.cmd.Start()
	}
	theirIn.Close()
	theirOut.Close()
	if err != nil {
		stdin.Close()
		stdout.Close()
		return nil, err
	}
	go func() {
		_ = c.cmd.Wait() // Err reads the outcome.
		_ = syscall.Kill(-c.cmd.Process.Pid, syscall.SIGKILL)
		close(c.exited)
	}()
	return c, nil
}

// Listen hands each line to handle, in order, on one goroutine. It must be called once. A handler
// keeps no line, and does not wait for the child.
func (c *Child) Listen(handle func(line []byte)) {
	go func() {
		defer close(c.done)
		defer c.stdout.Close()
		go func() {
			<-c.exited
			_ = c.stdout.SetReadDeadline(time.Now()) // Wakes a read that a descendant keeps waiting.
		}()
		for lines := protocol.NewLineReader(draining{c}); ; {
			line, err := lines.Next()
			if err == nil {
				handle(line)
			} else if !errors.Is(err, protocol.ErrLineTooLong) {
				break
			}
		}
		c.Stop() // It can say no more.
	}()
}

// draining reads a child's output to its end: all that it wrote, however slow the reader is.
type draining struct{ *Child }

func (d draining) Read(p []byte) (int, error) {
	n, err := d.stdout.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		_ = d.stdout.SetReadDeadline(time.Now().Add(drainTimeout))
		return d.stdout.Read(p)
	}
	return n, err
}

// Done is closed when the child has exited and its last line has been handled.
func (c *Child) Done() <-chan struct{} { return c.done }

// Exited reports whether the child is gone.
func (c *Child) Exited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

// Err says how the child ended, with the end of its stderr. Call it after Done.
func (c *Child) Err() error {
	return errors.New(strings.TrimSpace(fmt.Sprintf("the agent exited (%s)\n%s", c.cmd.ProcessState, c.stderr.text())))
}

// Send writes one message.
func (c *Child) Send(message any) error {
	line, err := protocol.Marshal(message)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	_ = c.stdin.SetWriteDeadline(time.Now().Add(requestTimeout)) // It fails only once closed, as Write then does.
	_, err = c.stdin.Write(append(line, '\n'))
	if errors.Is(err, os.ErrDeadlineExceeded) {
		go c.Stop() // Half a line has been sent.
		return errors.New("the agent has stopped reading its input")
	}
	return err
}

// Post sends the request that build makes for a fresh id. Resolve calls answered, so an answer keeps
// its place among the child's other lines.
func (c *Child) Post(build func(id int64) any, answered func(line []byte)) error {
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.waiting[id] = answered
	c.mu.Unlock()
	err := c.Send(build(id))
	if errors.Is(err, syscall.EPIPE) || errors.Is(err, os.ErrClosed) {
		return nil // Done follows, with the cause.
	}
	return err
}

// Call is Post that waits for the answer.
func (c *Child) Call(ctx context.Context, build func(id int64) any) ([]byte, error) {
	answer := make(chan []byte, 1)
	if err := c.Post(build, func(line []byte) { answer <- bytes.Clone(line) }); err != nil {
		return nil, err
	}
	select {
	case line := <-answer:
		return line, nil
	case <-c.done:
		if len(answer) > 0 {
			return <-answer, nil
		}
		return nil, c.Err()
	case <-ctx.Done():
		return nil, fmt.Errorf("the agent did not answer: %w", ctx.Err())
	}
}

// Resolve delivers the line that answers a request.
func (c *Child) Resolve(id int64, line []byte) {
	c.mu.Lock()
	answered := c.waiting[id]
	delete(c.waiting, id)
	c.mu.Unlock()
	if answered != nil {
		answered(line)
	}
}

// Stop ends the child and the commands that it started, including those in sessions of their own.
func (c *Child) Stop() {
	c.noteDescendants()
	c.stdin.Close()
	select {
	case <-c.exited:
	case <-time.After(exitTimeout):
		c.noteDescendants()
		_ = c.cmd.Process.Kill() // It may just have exited.
		<-c.exited
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, process := range c.descendants {
		_ = errors.Join(process.Kill(), process.Release()) // Most have gone.
	}
	c.descendants = nil
}

// noteDescendants takes a handle on each, which stays true if its id is used again.
func (c *Child) noteDescendants() {
	if c.Exited() {
		return
	}
	children := map[int][]int{}
	all, _ := procfs.AllProcs() // Without /proc, the process group has to do.
	for _, process := range all {
		if stat, err := process.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], stat.PID)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for pending := children[c.cmd.Process.Pid]; len(pending) > 0; pending = pending[1:] {
		pending = append(pending, children[pending[0]]...)
		if process, err := os.FindProcess(pending[0]); err == nil {
			c.descendants = append(c.descendants, process)
		}
	}
}

// tail keeps the end of a stream.
type tail struct {
	kept []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if len(t.kept) > stderrBytes {
		t.kept = t.kept[len(t.kept)-stderrBytes:]
		t.cut = true
	}
	return len(p), nil
}

// text has whole lines only, since part of a secret could not be masked.
func (t *tail) text() []byte {
	if t.cut {
		_, rest, _ := bytes.Cut(t.kept, []byte("\n"))
		return rest
	}
	return t.kept
}
