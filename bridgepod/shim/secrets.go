package shim

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bobbin.dev/bobbin/bridgepod/layout"
	"bobbin.dev/bobbin/bridgepod/link"
)

const rotationInterval = 500 * time.Millisecond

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
func reportRotations(ctx context.Context, conn *link.Conn, dirs, reported []string) {
	for len(dirs) > 0 && sleep(ctx, rotationInterval) {
		if values := readSecrets(dirs); !slices.Equal(values, reported) {
			reported = values
			_ = conn.Send(link.Message{Secrets: values})
		}
	}
}
