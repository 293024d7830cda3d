package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bobbin.dev/bobbin/hack/node/reaper"
)

// command turns a container's spec into a process, and prepares the folders that it needs.
func (w *worker) command(ctx context.Context, c *container) (reaper.Command, error) {
	mounts, err := w.mounts(c)
	if err != nil {
		return reaper.Command{}, err
	}
	env, err := w.environment(ctx, c.spec, mounts)
	if err != nil {
		return reaper.Command{}, err
	}
	command := reaper.Command{Log: w.file(c, ".log"), Dir: cmp.Or(mounts.rewrite(c.spec.WorkingDir), w.dir)}
	if len(c.spec.Command) > 0 {
		for _, arg := range slices.Concat(c.spec.Command, c.spec.Args) {
			command.Args = append(command.Args, expand(mounts.rewrite(arg), env))
		}
	}
	env["PATH"] = cmp.Or(env["PATH"], w.node.opts.Path)
	env["HOSTNAME"] = cmp.Or(env["HOSTNAME"], w.pod.Spec.Hostname, w.name)
	for name, value := range env {
		command.Env = append(command.Env, name+"="+value)
	}
	slices.Sort(command.Env)
	if _, mounted := mounts.hostPath(c.spec.WorkingDir); mounted {
		err = os.MkdirAll(command.Dir, 0o755)
	}
	return command, errors.Join(err, os.MkdirAll(filepath.Dir(command.Log), 0o700), os.WriteFile(w.messageFile(c), nil, 0o600))
}

func (w *worker) mounts(c *container) (mounts, error) {
	m := mounts{c.spec.TerminationMessagePath: w.messageFile(c)}
	for _, mount := range c.spec.VolumeMounts {
		host := filepath.Join(w.volumes[mount.Name], mount.SubPath)
		if _, err := os.Stat(host); err != nil {
			if err := os.MkdirAll(host, 0o755); err != nil {
				return nil, err
			}
		}
		m[path.Clean(mount.MountPath)] = host
	}
	return m, nil
}

// findProgram resolves a command as the host has it, or else by base name in BinDir.
func (n *Node) findProgram(command reaper.Command) (string, error) {
	if len(command.Args) == 0 {
		return "", errors.New("the stand-in node ignores images, so the container needs a command")
	}
	name := command.Args[0]
	var candidates []string
	switch {
	case strings.HasPrefix(name, n.scratch+"/"):
		return name, nil
	case filepath.IsAbs(name):
		candidates = []string{name}
	case strings.Contains(name, "/"):
		candidates = []string{filepath.Join(command.Dir, name)}
	default:
		i := slices.IndexFunc(command.Env, func(v string) bool { return strings.HasPrefix(v, "PATH=") })
		for _, dir := range filepath.SplitList(strings.TrimPrefix(command.Env[i], "PATH=")) {
			candidates = append(candidates, filepath.Join(dir, name))
		}
	}
	for _, candidate := range append(candidates, filepath.Join(n.opts.BinDir, filepath.Base(name))) {
		if _, err := exec.LookPath(candidate); err == nil && filepath.IsAbs(candidate) {
			return candidate, nil
		}
	}
	return "", fmt.Errorf("exec: %q: executable file not found", name)
}

// mounts maps a container's mount paths to host paths.
type mounts map[string]string

// word matches a URL, or a run of path characters. A leading bracket keeps the tail of "$(DIR)/x"
// or "${DIR}/x" from looking like an absolute path.
var word = regexp.MustCompile(`[A-Za-z][A-Za-z0-9+.-]*://[^\s"'<>]*|[)}]?[\pL\pN_./~@+%*-]+`)

// rewrite replaces each mount path that begins a path in text.
func (m mounts) rewrite(text string) string {
	return word.ReplaceAllStringFunc(text, func(p string) string {
		host, _ := m.hostPath(p)
		return host
	})
}

// hostPath maps p through the deepest mount that holds it. Paths below /tmp stay the host's, since that
// is where people and tests keep the files that they point a pod at.
func (m mounts) hostPath(p string) (string, bool) {
	for end := len(p); end > 0 && p[0] == '/'; end = strings.LastIndexByte(p[:end], '/') {
		if host, ok := m[p[:end]]; ok && (p[:end] != "/tmp" || p == "/tmp") {
			return host + p[end:], true
		}
	}
	return p, false
}
