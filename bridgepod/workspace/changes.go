package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"bobbin.dev/bobbin/bridgepod/stream"
)

// maxFilePatch keeps one large file, such as a lock file, from crowding the others out of a diff.
const maxFilePatch = 1 << 20

var changeKinds = map[byte]string{'A': "added", 'D': "deleted", 'R': "renamed"}

// compare lists the work's changes against its merge base. The diff leaves out the hidden files.
func (r *repository) compare(ctx context.Context, w work, hidden []string, result *stream.TaskResult) error {
	base, err := r.treeOf(ctx, w.base)
	if err != nil {
		return err
	}
	// diff-tree, unlike diff, ignores the settings that colour, filter or reshape a patch.
	diff := []string{"diff-tree", "-r", "--find-renames", base, w.tree}
	fields, err := r.fields(ctx, append(diff, "-z", "--raw", "--numstat")...)
	if err != nil {
		return err
	}
	changes, retyped := parseChanges(fields)
	patch := &patchWriter{changes: changes, hidden: hidden, retyped: retyped}
	if len(changes) > 0 {
		if err := r.pipe(ctx, nil, patch, append(diff, "--patch")...); err != nil {
			return err
		}
		patch.endFile()
	}
	result.FilesChanged = len(changes)
	result.Changes = changes[:min(len(changes), stream.MaxChanges)]
	result.Diff = string(patch.kept)
	result.DiffCut = slices.ContainsFunc(changes, func(c stream.Change) bool { return c.NoPatch })
	return nil
}

// parseChanges reads the raw lines and then, in the same order, the counts. retyped has the paths that have
// changed between a file and a link.
func parseChanges(fields []string) (changes []stream.Change, retyped []string) {
	for len(fields) >= 2 && strings.HasPrefix(fields[0], ":") {
		status := fields[0][strings.LastIndexByte(fields[0], ' ')+1]
		c := stream.Change{Path: fields[1], Kind: cmp.Or(changeKinds[status], "modified")}
		fields = fields[2:]
		switch status {
		case 'R':
			c.From = c.Path
			c.Path = fields[0]
			fields = fields[1:]
		case 'T':
			retyped = append(retyped, c.Path)
		}
		changes = append(changes, c)
	}
	for i := 0; i < len(changes) && len(fields) > 0; i++ {
		added, rest, _ := strings.Cut(fields[0], "\t")
		removed, _, _ := strings.Cut(rest, "\t")
		// A binary file has dashes, which count as zero.
		changes[i].Added, _ = strconv.Atoi(added)
		changes[i].Removed, _ = strconv.Atoi(removed)
		fields = fields[1:]
		if changes[i].From != "" {
			fields = fields[min(2, len(fields)):]
		}
	}
	return changes, retyped
}

var fileHeading = []byte("\ndiff --git ")

// patchWriter keeps each file's patch whole or not at all, and marks the changes that it leaves out.
type patchWriter struct {
	// changes are those whose patches are still to come. Git gives each of the retyped ones two.
	changes         []stream.Change
	hidden, retyped []string
	kept, current   []byte
	// searched is how much of current has no heading of another file.
	searched int
	tooLong  bool
}

func (p *patchWriter) Write(text []byte) (int, error) {
	p.current = append(p.current, text...)
	for {
		at := bytes.Index(p.current[p.searched:], fileHeading)
		if at < 0 {
			break
		}
		end := p.searched + at + 1
		if len(p.changes) > 0 && len(p.retyped) > 0 && p.changes[0].Path == p.retyped[0] {
			p.retyped = p.retyped[1:]
			p.searched = end
			continue
		}
		next := p.current[end:]
		p.current = p.current[:end]
		p.endFile()
		p.current = next
	}
	p.searched = max(p.searched, len(p.current)-len(fileHeading))
	if p.searched > maxFilePatch {
		p.current = slices.Clone(p.current[p.searched:])
		p.searched = 0
		p.tooLong = true
	}
	return len(text), nil
}

func (p *patchWriter) endFile() {
	if len(p.changes) > 0 {
		c := &p.changes[0]
		c.NoPatch = p.tooLong || len(p.current) > maxFilePatch || len(p.kept)+len(p.current) > stream.MaxDiff || slices.Contains(p.hidden, c.Path)
		if !c.NoPatch {
			p.kept = append(p.kept, p.current...)
		}
		p.changes = p.changes[1:]
	}
	p.current = nil
	p.searched = 0
	p.tooLong = false
}

// boundedText keeps the whole lines that fit in its limit, and then fails, which stops git.
type boundedText struct {
	limit int
	text  []byte
}

func (b *boundedText) Write(text []byte) (int, error) {
	b.text = append(b.text, text...)
	if len(b.text) > b.limit {
		b.text = b.text[:bytes.LastIndexByte(b.text[:b.limit], '\n')+1]
		return 0, errors.New("the text is too long")
	}
	return len(text), nil
}
