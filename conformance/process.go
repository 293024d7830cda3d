package conformance

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"bobbin.dev/bobbin/bridges/nodehost"
	"bobbin.dev/bobbin/protocol"
)

const (
	stderrBytes = 1000
	// drainTimeout is how long output is read after the bridge has exited.
	drainTimeout = time.Second
	exitTimeout  = 2 * time.Second
)

// process is a running bridge, as lines in and out.
type process struct {
	cmd *exec.Cmd
	// in is buffered, so that a bridge that does not read only misses its deadline.
	in chan []byte
	// out is closed once the bridge has exited and its output is read.
	out    chan []byte
	exited chan struct{}
	stderr tail
	// killRest ends all that the bridge started.
	killRest func()
}

func command(cfg Config, dir string) (*exec.Cmd, error) {
	pluginID := cmp.Or(cfg.PluginID, "conformance")
	data := filepath.Join(dir, "data")
	temp := filepath.Join(dir, "tmp")
	if err := errors.Join(os.Mkdir(data, 0o700), os.Mkdir(temp, 0o700)); err != nil {
		return nil, err
	}
	argv := cfg.Command
	if cfg.Node {
		module, err := filepath.Abs(argv[0])
		if err != nil {
			return nil, err
		}
		argv, err = nodehost.Command(dir, module, pluginID, data)
		if err != nil {
			return nil, err
		}
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = append(slices.Clone(cfg.Env), "BOBBIN_PLUGIN_ID="+pluginID, "BOBBIN_DATA_DIR="+data, "BOBBIN_TEMP_DIR="+temp)
	return cmd, nil
}

func startProcess(cfg Config, dir string) (*process, error) {
	cmd, err := command(cfg, dir)
	if err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, in: make(chan []byte, 1024), out: make(chan []byte), exited: make(chan struct{})}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, fmt.Errorf("making the bridge's input: %w", err)
	}
	stdout, output := io.Pipe()
	cmd.Stdout = output
	cmd.Stderr = io.MultiWriter(&p.stderr, cmp.Or(cfg.Stderr, io.Discard))
	cmd.WaitDelay = drainTimeout
	p.killRest, err = startApart(cmd)
	if err != nil {
		return nil, err
	}
	go func() {
		for line := range p.in {
			_, _ = stdin.Write(line) // The missing answer reports it.
		}
		_ = stdin.Close()
	}()
	go p.read(stdout)
	go func() {
		_ = cmd.Wait() // ProcessState has the outcome.
		close(p.exited)
		_ = output.Close()
	}()
	return p, nil
}

func (p *process) read(stdout io.Reader) {
	defer close(p.out)
	lines := protocol.NewLineReader(stdout)
	for {
		switch line, err := lines.Next(); {
		case err == nil:
			p.out <- bytes.Clone(line)
		case !errors.Is(err, protocol.ErrLineTooLong):
			return
		}
	}
}

// send drops a line that the bridge is too far behind to take.
func (p *process) send(line []byte) {
	select {
	case p.in <- line:
	default:
	}
}

// exitError describes how the process ended. Call it only after out is closed.
func (p *process) exitError() error {
	if last := bytes.TrimSpace(p.stderr); len(last) > 0 {
		return fmt.Errorf("the bridge ended (%s): %s", p.cmd.ProcessState, last)
	}
	return fmt.Errorf("the bridge ended (%s)", p.cmd.ProcessState)
}

func (p *process) stop() {
	close(p.in)
	go func() {
		for range p.out {
		}
	}()
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // Windows has only the end of input.
	select {
	case <-p.exited:
	case <-time.After(exitTimeout):
		_ = p.cmd.Process.Kill() // It may just have exited.
		<-p.exited
	}
	p.killRest()
}

// tail keeps the end of a stream.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-stderrBytes):]
	return len(p), nil
}
