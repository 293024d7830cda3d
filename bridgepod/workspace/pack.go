package workspace

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"bobbin.dev/bobbin/bridgepod/inspect"
	"bobbin.dev/bobbin/bridgepod/snapshot"
	"bobbin.dev/bobbin/policy"
)

// packed is a pack in the task's scratch folder, and what it holds.
type packed struct {
	inspect.Report
	path string
	size int64
}

// pack gathers the commits that lead to the tips, less those that lead to the known ones, and inspects them.
func (r *repository) pack(ctx context.Context, tips, known []string, rules policy.Rules) (p packed, err error) {
	file, err := os.CreateTemp(r.scratch, "pack-")
	if err != nil {
		return p, err
	}
	defer file.Close()
	revisions := strings.Join(tips, "\n") + "\n"
	for _, commit := range present(known...) {
		revisions += "^" + commit + "\n"
	}
	// Without deltas, the sidecar can judge each object by itself.
	if err := r.pipe(ctx, strings.NewReader(revisions), file, "pack-objects", "--quiet", "--revs", "--stdout", "--window=0", "--no-reuse-delta"); err != nil {
		return p, err
	}
	p.path = file.Name()
	p.size, err = file.Seek(0, io.SeekEnd)
	if err != nil {
		return p, err
	}
	lookup := func(id string, limit int) inspect.Object { return r.lookUp(ctx, id, limit) }
	p.Report, err = inspect.Pack(io.NewSectionReader(file, 0, p.size), tips, r.secrets, rules, lookup)
	if err != nil {
		return p, err
	}
	for i := range p.Files {
		if err := r.inspectLFS(&p.Files[i]); err != nil {
			return p, err
		}
	}
	return p, nil
}

func (r *repository) lookUp(ctx context.Context, id string, limit int) inspect.Object {
	// The answer is "ID TYPE SIZE", the content, and a line end.
	answer := &boundedText{limit: limit}
	err := r.pipe(ctx, strings.NewReader(id+"\n"), answer, "cat-file", "--batch")
	header, content, _ := strings.Cut(string(answer.text), "\n")
	words := strings.Fields(header)
	if err != nil || len(words) != 3 || words[2] != strconv.Itoa(len(content)-1) {
		return inspect.Object{}
	}
	return inspect.Object{Type: words[1], Content: []byte(content[:len(content)-1])}
}

// inspectLFS judges a pointer of Git LFS by the content that it stands for. One whose object is not here
// came from the server.
func (r *repository) inspectLFS(file *inspect.File) error {
	if file.LFS == "" {
		return nil
	}
	object, err := os.Open(snapshot.LFSPath(r.gitDir(), file.LFS))
	if os.IsNotExist(err) {
		file.LFS = ""
		return nil
	} else if err != nil {
		return err
	}
	defer object.Close()
	search := r.secrets.Search()
	file.Size, err = io.Copy(search, object)
	if err != nil {
		return fmt.Errorf("reading the LFS object of %s: %w", file.Path, err)
	}
	file.Secret = file.Secret || len(search.Found()) > 0
	return nil
}

// lfsObjects maps the ids of the pack's LFS objects to their sizes.
func (p packed) lfsObjects() map[string]int64 {
	objects := map[string]int64{}
	for _, file := range p.Files {
		if file.LFS != "" {
			objects[file.LFS] = file.Size
		}
	}
	return objects
}

// totalSize counts the LFS objects too.
func (p packed) totalSize() int64 {
	size := p.size
	for _, objectSize := range p.lfsObjects() {
		size += objectSize
	}
	return size
}
