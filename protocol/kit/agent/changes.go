package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"bobbin.dev/bobbin/protocol"
)

const maxComparedBytes = 1 << 20

// Changes is the item for changes to files.
func Changes(changes ...protocol.FileChange) protocol.Item {
	return protocol.Item{Type: protocol.ItemFileChange, Changes: changes}
}

// Edit is one replacement in a file.
func (t *Thread) Edit(path, oldText, newText string) protocol.FileChange {
	return protocol.FileChange{Path: t.Path(path), Kind: "update", OldText: &oldText, NewText: &newText}
}

// EditAll replaces every match in a file, as the file is now.
func (t *Thread) EditAll(path, oldText, newText string) protocol.FileChange {
	content, _ := t.ReadFile(path)
	content = strings.ReplaceAll(content, "\r\n", "\n") // Agents match across either line end.
	if !strings.Contains(content, oldText) {
		return t.Edit(path, oldText+"\n(wherever it occurs in the file)", newText)
	}
	return t.Edit(path, content, strings.ReplaceAll(content, oldText, newText))
}

// Write is a whole file's new content, in place of what the file has now.
func (t *Thread) Write(path, content string) protocol.FileChange {
	change := protocol.FileChange{Path: t.Path(path), Kind: "add", NewText: &content}
	info, err := os.Stat(change.Path)
	if err != nil {
		return change
	}
	old, shown := t.ReadFile(path)
	if !shown {
		old = fmt.Sprintf("(all %d bytes of the file, which are not shown)\n", info.Size())
	}
	change.Kind = "update"
	change.OldText = &old
	return change
}

// ReadFile reads a file of up to 1 MiB, to show what a change does to it. It stays inside the
// workspace, so that asking to overwrite another file does not reveal that.
func (t *Thread) ReadFile(path string) (content string, ok bool) {
	name, inside := t.inWorkspace(t.Path(path))
	if !inside {
		return "", false
	}
	root, err := os.OpenRoot(t.Cwd)
	if err != nil {
		return "", false
	}
	defer root.Close()
	info, err := root.Stat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxComparedBytes {
		return "", false
	}
	data, err := root.ReadFile(name)
	return string(data), err == nil
}

// inWorkspace gives an existing file's name in the workspace. Agents follow links in the workspace's own path.
func (t *Thread) inWorkspace(path string) (name string, inside bool) {
	root, rootErr := filepath.EvalSymlinks(t.Cwd)
	path, err := filepath.EvalSymlinks(path)
	if rootErr != nil || err != nil {
		return "", false
	}
	return strings.CutPrefix(path, root+"/")
}
