package shim

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"bobbin.dev/bobbin/bridgepod/layout"
	"bobbin.dev/bobbin/bridgepod/link"
	"bobbin.dev/bobbin/bridgepod/proc"
)

// maxShebang is as much of a #! line as the kernel reads.
const maxShebang = 256

// program is an artifact's file in the pod.
type program struct {
	path, digest, pluginID string
	node                   bool
}

func bridgeProgram(config layout.Shim) program {
	return program{path: config.Artifact, digest: config.Digest, pluginID: config.PluginID, node: config.Node}
}

// start checks the file and runs it. underNode gives the command for a JavaScript module.
func (p program) start(underNode func(dir, module, pluginID, dataDir string) ([]string, error), place place, stdio link.Stdio) (*exec.Cmd, error) {
	head, err := verify(p.path, p.digest)
	if err != nil {
		return nil, err
	}
	argv := []string{p.path}
	if p.node {
		argv, err = underNode(place.runDir, p.path, p.pluginID, place.dataDir)
	} else {
		err = checkScript(head)
	}
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = place.dataDir, place.env.list()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdio.In, stdio.Out, stdio.Err
	switch err := proc.Start(cmd); {
	case err == nil:
		return cmd, nil
	case p.node:
		return nil, fmt.Errorf("a Node artifact needs node in the Provider's image: %w", err)
	default:
		return nil, explainExec(p.path, head, err)
	}
}

// verify checks the artifact's digest, and returns its first bytes.
func verify(path, digest string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return nil, err
	}
	if got := fmt.Sprintf("sha256:%x", hash.Sum(nil)); got != digest {
		return nil, fmt.Errorf("the artifact's digest is %s, but %s was expected", got, digest)
	}
	return io.ReadAll(io.NewSectionReader(file, 0, maxShebang))
}

// checkScript names the faults of a script that the kernel or env would report obscurely.
func checkScript(head []byte) error {
	line, _, _ := bytes.Cut(head, []byte("\n"))
	switch {
	case bytes.HasPrefix(line, []byte("\ufeff#!")):
		return errors.New("the script has a byte order mark (BOM) before its #! line; save it as UTF-8 without one")
	case bytes.HasPrefix(line, []byte("#!")) && bytes.HasSuffix(line, []byte("\r")):
		return errors.New("the script has Windows (CRLF) line endings; save it with LF line endings")
	}
	// A name after env is only checked when no option or assignment could change its meaning.
	if words := shebang(head); len(words) == 2 && strings.HasSuffix(words[0], "/env") && !strings.ContainsAny(words[1][:1], "-") && !strings.Contains(words[1], "=") {
		if _, err := exec.LookPath(words[1]); err != nil {
			return missingInterpreter(words[1])
		}
	}
	return nil
}

func shebang(head []byte) []string {
	line, _, _ := strings.Cut(string(head), "\n")
	if command, ok := strings.CutPrefix(line, "#!"); ok {
		return strings.Fields(command)
	}
	return nil
}

func missingInterpreter(name string) error {
	return fmt.Errorf("the script's interpreter %q is not in the Provider's image", name)
}

func explainExec(path string, head []byte, cause error) error {
	missing, unreadable := errors.Is(cause, syscall.ENOENT), errors.Is(cause, syscall.ENOEXEC)
	if words := shebang(head); len(words) > 0 && missing {
		return missingInterpreter(words[0])
	}
	binary, err := elf.Open(path)
	if err != nil {
		if unreadable {
			return errors.New("the artifact is neither a Linux program nor a #! script; JavaScript needs runtime Node")
		}
		return cause
	}
	defer binary.Close()
	if unreadable {
		return fmt.Errorf("the artifact is built for the architecture %s, and this node is %s", architecture(binary.Machine), runtime.GOARCH)
	}
	for _, segment := range binary.Progs {
		if segment.Type == elf.PT_INTERP && missing {
			loader, _ := io.ReadAll(io.LimitReader(segment.Open(), maxShebang))
			return fmt.Errorf("the artifact needs the dynamic loader %q, which is not in the Provider's image", bytes.TrimRight(loader, "\x00"))
		}
	}
	return cause
}

func architecture(machine elf.Machine) string {
	switch machine {
	case elf.EM_X86_64:
		return "amd64"
	case elf.EM_AARCH64:
		return "arm64"
	default:
		return strings.ToLower(strings.TrimPrefix(machine.String(), "EM_"))
	}
}

func describeExit(state *os.ProcessState, outOfMemory bool) string {
	status := state.Sys().(syscall.WaitStatus)
	switch {
	case !status.Signaled():
		return fmt.Sprintf("the bridge exited with status %d", status.ExitStatus())
	case status.Signal() == syscall.SIGKILL && outOfMemory:
		return "the bridge was killed by SIGKILL because its container ran out of memory (OOMKilled)"
	default:
		return "the bridge was killed by " + unix.SignalName(status.Signal())
	}
}

// oomKills counts the processes of this container that the kernel has killed for want of memory.
func oomKills() (count int) {
	events, _ := os.ReadFile("/sys/fs/cgroup/memory.events")
	if _, rest, found := strings.Cut(string(events), "\noom_kill "); found {
		_, _ = fmt.Sscan(rest, &count)
	}
	return count
}
