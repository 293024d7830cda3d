package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"bobbin.dev/bobbin/assembler/mask"
	"bobbin.dev/bobbin/bridgepod/link"
	"bobbin.dev/bobbin/bridgepod/stream"
)

// maxKeptFile bounds a file that is kept, which is masked in memory.
const maxKeptFile = 128 << 20

// caches are the folders of a home that tools fill again by themselves.
var caches = []string{".cache", ".npm", ".bun", ".yarn", ".pnpm-store", "node_modules", "go", ".cargo", ".rustup", ".gradle", ".m2", ".nuget"}

// keep uploads what an expiring thread needs for its next turn, beside its snapshot. If its Work has
// anything LeftOut, the workspace is the only copy of that.
func (v *Volume) keep(ctx context.Context, thread string, request stream.Keep, grantURL string) (result stream.TaskResult, err error) {
	if err := v.requirePrepared(thread); err != nil {
		return result, err
	}
	work, secrets := &stream.Work{}, v.secrets()
	leaveOut := func(path, why string) {
		if len(work.LeftOut) < maxLeftOut {
			work.LeftOut = append(work.LeftOut, strings.TrimPrefix(path, v.Path(thread)+"/")+" ("+why+")")
		}
	}
	masked := func(_ string, content []byte) []byte { return maskFile(content, secrets.In(string(content))) }
	var parts []part
	for _, name := range []string{HomeDir, DataDir} {
		root := filepath.Join(v.Root, name)
		parts = append(parts, part{name: name, path: root, rewrite: masked, skip: func(path string, info fs.FileInfo) bool {
			if info.IsDir() {
				return slices.Contains(caches, info.Name())
			}
			named := func(id string) bool { return strings.Contains(path[len(root):], id) }
			return info.Size() > maxKeptFile || len(request.Only) > 0 && !slices.ContainsFunc(request.Only, named)
		}})
	}
	if _, err := readState(v.Path(thread)); errors.Is(err, errNotCloned) {
		parts = append(parts, part{
			name: "workspace", path: v.Path(thread),
			skip: func(path string, info fs.FileInfo) bool {
				if info.Size() > maxKeptFile {
					leaveOut(path, "it is too large")
				}
				return info.Size() > maxKeptFile
			},
			rewrite: func(path string, content []byte) []byte {
				if len(secrets.In(string(content))) == 0 {
					return content
				}
				leaveOut(path, "it holds a Secret's value")
				return nil
			},
		})
	}
	if err := upload(ctx, grantURL+link.GrantKept, parts, stream.MaxKept); err != nil {
		return result, fmt.Errorf("keeping the agent's session: %w", err)
	}
	result.Work = work
	return result, nil
}

// maskFile overwrites each value with as many stars, so that a database stays readable. If a value is
// there in another form too, the file is text, and gets the masker's marker.
func maskFile(content []byte, found []string) []byte {
	if len(found) == 0 {
		return content
	}
	for _, value := range found {
		content = bytes.ReplaceAll(content, []byte(value), bytes.Repeat([]byte("*"), len(value)))
	}
	return []byte(mask.New(found).String(string(content)))
}
