// Package nodehost runs a bridge or a worker that is a JavaScript module under Node.
package nodehost

import (
	_ "embed"
	"os"
	"path/filepath"
)

//go:embed bootstrap.mjs
var bootstrap []byte

// Command writes the bootstrap to dir and returns the command that runs module with it. Both module
// and dataDir are absolute. The bootstrap is a file because bridges pass Node's flags on to their
// children, which would take a script in a flag for their own.
func Command(dir, module, pluginID, dataDir string) ([]string, error) {
	path := filepath.Join(dir, "bootstrap.mjs")
	if err := os.WriteFile(path, bootstrap, 0o644); err != nil {
		return nil, err
	}
	return []string{"node", path, module, pluginID, dataDir}, nil
}

// WorkerCommand is Command for the module's default export, its host entry.
func WorkerCommand(dir, module, pluginID, dataDir string) ([]string, error) {
	argv, err := Command(dir, module, pluginID, dataDir)
	return append(argv, "worker"), err
}
