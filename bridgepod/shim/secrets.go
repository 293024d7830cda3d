package shim

import (
	"context"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"bobbin.dev/bobbin/assembler/mask"
	"bobbin.dev/bobbin/bridgepod/layout"
	"bobbin.dev/bobbin/bridgepod/link"
	"bobbin.dev/bobbin/bridgepod/secret"
	"bobbin.dev/bobbin/bridgepod/workspace"
)

const rotationInterval = 500 * time.Millisecond

// knownSecrets remembers every value that the bridge could see, since a file may still hold an old one.
type knownSecrets struct {
	dirs []string
	seen sync.Map
}

// read returns the present values.
func (k *knownSecrets) read() []string {
	values := readSecrets(k.dirs)
	for _, value := range values {
		k.seen.LoadOrStore(value, true)
	}
	return values
}

// forms gives the texts that would give a value away.
func (k *knownSecrets) forms() (forms []string) {
	k.read()
	for value := range k.seen.Range {
		forms = append(forms, secret.Forms(value.(string))...)
	}
	return forms
}

// settings gives the present values that their variables' names show to be plain settings, as in
// AWS_REGION=us-east-1. They are masked in timelines, and stop no push.
func (k *knownSecrets) settings() (plain []string) {
	values, names := k.read(), map[string][]string{}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); slices.Contains(values, value) && !strings.HasPrefix(name, layout.SecretPrefix) {
			names[value] = append(names[value], name)
		}
	}
	for value := range names {
		if !slices.ContainsFunc(names[value], func(name string) bool { return len(mask.Secrets(name, value)) > 0 }) {
			plain = append(plain, strings.TrimSpace(value))
		}
	}
	return plain
}

// guarded gives the texts that no commit or snapshot may hold.
func (k *knownSecrets) guarded() []string {
	plain := k.settings()
	return slices.DeleteFunc(k.forms(), func(form string) bool { return slices.Contains(plain, form) })
}

// mask is for text that leaves the pod without passing the manager.
func (k *knownSecrets) mask(text string) string {
	forms := k.forms()
	var pairs []string
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) }) // One may begin with another.
	for _, form := range forms {
		pairs = append(pairs, form, "[secret]")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// readSecrets returns the values from Secrets that the bridge can see.
func readSecrets(dirs []string) (values []string) {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, layout.SecretPrefix) {
			values = append(values, value)
		}
	}
	for _, dir := range dirs {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
		}
		// What cannot be read here cannot be read by the bridge either.
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				content, _ := os.ReadFile(path)
				values = append(values, string(content))
			}
			return nil
		})
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// A secretReporter tells the sidecar, during one run, of the values that the bridge can see and of those
// that earlier pods have left on the volume.
type secretReporter struct {
	conn   *link.Conn
	known  *knownSecrets
	sealed sealedFiles

	mu sync.Mutex
	// sentFiles is nil until the first report.
	sentFiles  map[string]bool
	sentValues []string
}

func newSecretReporter(conn *link.Conn, known *knownSecrets, volume string) *secretReporter {
	return &secretReporter{conn: conn, known: known, sealed: sealedFiles(filepath.Join(volume, workspace.DataDir, sealedDir))}
}

// report sends what is new. The first call always sends a message, since the sidecar waits for it.
func (r *secretReporter) report() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	values := r.known.read()
	files := r.sealed.readExcept(r.sentFiles)
	if r.sentFiles == nil {
		r.sentFiles = map[string]bool{}
	} else if len(files) == 0 && slices.Equal(values, r.sentValues) {
		return nil
	}
	r.sentValues = values
	for name := range files {
		r.sentFiles[name] = true
	}
	return r.conn.Send(link.Message{Secrets: values, Settings: r.known.settings(), Sealed: files})
}

// keep stores what the sidecar has sealed. A failure is only logged, so that a full volume can still be used.
func (r *secretReporter) keep(files map[string][]byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name := range files {
		r.sentFiles[name] = true
	}
	if err := r.sealed.keep(files); err != nil {
		slog.Warn("could not keep the values to mask for the volume's next pod", "cause", err)
	}
}

// followRotations reports the kubelet's updates of mounted Secrets until ctx is done.
func (r *secretReporter) followRotations(ctx context.Context) {
	for len(r.known.dirs) > 0 && sleep(ctx, rotationInterval) {
		// If the sidecar has gone, the run is ending.
		_ = r.report()
	}
}
