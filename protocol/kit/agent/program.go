package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
)

// Program says how to run an agent, and what is known of it.
type Program struct {
	// Name is for people.
	Name    string
	Command string
	Args    []string
	Env     map[string]string

	// Package is the npm package that installs it, if any.
	Package string
	// MinimumVersion is the oldest that the bridge is known to work with, if any.
	MinimumVersion string
}

// Configured applies the provider options "command", "args" and "env". It suits Dialect.Program.
func (p Program) Configured(options map[string]jsontext.Value) (Program, error) {
	err := errors.Join(
		Option(options, "command", "a string", &p.Command),
		Option(options, "args", "a list of strings", &p.Args),
		Option(options, "env", "an object of strings", &p.Env))
	return p, err
}

// Option decodes a provider option if it is set. The error says that it must be what.
func Option(options map[string]jsontext.Value, name, what string, into any) error {
	if raw, set := options[name]; set && protocol.Unmarshal(raw, into) != nil {
		return protocol.Errorf(protocol.CodeInvalidParams, "the bridge option %s must be %s", name, what)
	}
	return nil
}

// Capture runs the program to its end in the workspace, and returns what it printed.
func (t *Thread) Capture(ctx context.Context, args ...string) ([]byte, error) {
	path, err := lookPath(t.Program.Command, t.Env)
	if err != nil {
		return nil, err
	}
	// Some agents exit before a pipe has taken all of a long output.
	output, err := os.CreateTemp(t.Scratch, "output-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(output.Name())
	defer output.Close()
	var stderr tail
	cmd := exec.CommandContext(ctx, path, args...)
	configure(cmd, t.Cwd, t.Env, &stderr)
	cmd.Stdout, cmd.Cancel = output, func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, fmt.Errorf("%s %s: %w\n%s", t.Program.Command, strings.Join(args, " "), err, stderr.text())
	}
	return os.ReadFile(output.Name())
}

var versionPattern = regexp.MustCompile(`\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?`)

// version reads the npm package that the program is in, since some agents take seconds to say.
func (t *Thread) version(ctx context.Context, path string) string {
	target, _ := filepath.EvalSymlinks(path)
	if modules, _, found := strings.Cut(target, "/node_modules/"); found {
		manifest, _ := os.ReadFile(filepath.Join(modules, "node_modules", t.Program.Package, "package.json"))
		if version, _ := Decode[Object](manifest)["version"].(string); version != "" {
			return version
		}
	}
	printed, _ := t.Capture(ctx, "--version") // Without one the version is unknown.
	return string(versionPattern.Find(printed))
}
