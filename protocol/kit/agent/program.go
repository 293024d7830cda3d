package agent

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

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

// Capture runs the program to its end, and returns the lines that it printed.
func (t *Thread) Capture(ctx context.Context, args ...string) ([]string, error) {
	child, err := t.Start(args...)
	if err != nil {
		return nil, err
	}
	var lines []string
	child.Listen(func(line []byte) { lines = append(lines, string(line)) })
	child.stdin.Close()
	select {
	case <-child.Done():
		if !child.cmd.ProcessState.Success() {
			return nil, child.Err()
		}
		return lines, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("%s %s: %w", t.Program.Command, strings.Join(args, " "), ctx.Err())
	}
}

var versionPattern = regexp.MustCompile(`\d+\.\d+\.\d+(-[0-9A-Za-z.]+)?`)

// version asks the program. Some answer on stderr.
func (t *Thread) version(ctx context.Context) string {
	lines, err := t.Capture(ctx, "--version")
	if err != nil {
		return ""
	}
	return versionPattern.FindString(strings.Join(lines, "\n") + "\n" + string(t.child.stderr.text()))
}
