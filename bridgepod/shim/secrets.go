package shim

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"bobbin.dev/bobbin/bridgepod/layout"
	"bobbin.dev/bobbin/bridgepod/link"
	"bobbin.dev/bobbin/bridgepod/secret"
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

// mask is for text that leaves the pod without passing the manager.
func (k *knownSecrets) mask(text string) string {
	k.read()
	var forms, pairs []string
	for value := range k.seen.Range {
		forms = append(forms, secret.Forms(value.(string))...)
	}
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

// reportRotations follows the kubelet's updates of mounted Secrets.
func reportRotations(ctx context.Context, conn *link.Conn, known *knownSecrets, reported []string) {
	for len(known.dirs) > 0 && sleep(ctx, rotationInterval) {
		if values := known.read(); !slices.Equal(values, reported) {
			reported = values
			_ = conn.Send(link.Message{Secrets: values})
		}
	}
}
