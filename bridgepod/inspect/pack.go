// Package inspect judges a git pack before it leaves a pod: whether it moves a branch forwards, whether it
// holds a Secret's value, and which of its files need approval. It needs no git program and trusts nothing
// but hashes, so the sidecar can repeat the shim's judgement outside the agent's container.
package inspect

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // It is git's name for an object.
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

const (
	// maxStructure bounds the commits and trees of a pack, which are held in memory.
	maxStructure = 128 << 20
	maxObjects   = 500_000
	// startSize is as much of a file as tells a key or an LFS pointer.
	startSize = 8 << 10
)

// blob is what is remembered of a file's content.
type blob struct {
	size    int64
	secrets []string
	key     bool
	lfs     string
}

type commit struct {
	tree    string
	parents []string
}

// pack is the objects of a pack, by id.
type pack struct {
	// idLength is 40 in a repository that uses SHA-1, and 64 in one that uses SHA-256.
	idLength int
	commits  map[string]commit
	trees    map[string][]byte
	blobs    map[string]blob
	// secretInStructure says that a commit's message or a file's name holds a Secret's value.
	secretInStructure bool
}

func newObjectHash(idLength int, kind string, size int64) hash.Hash {
	sum := sha1.New() //nolint:gosec // It is git's name for an object.
	if idLength == 2*sha256.Size {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "%s %d\x00", kind, size)
	return sum
}

// readPack takes a pack without deltas, in which each object can be judged by itself.
func readPack(from io.Reader, idLength int, secrets *Secrets) (*pack, error) {
	p := &pack{idLength: idLength, commits: map[string]commit{}, trees: map[string][]byte{}, blobs: map[string]blob{}}
	scanner := packfile.NewScanner(from)
	_, count, err := scanner.Header()
	if err != nil {
		return nil, err
	}
	if count > maxObjects {
		return nil, fmt.Errorf("it has %d objects, and the limit is %d", count, maxObjects)
	}
	room := int64(maxStructure)
	for range count {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return nil, err
		}
		if header.Type != plumbing.BlobObject && header.Type != plumbing.TreeObject && header.Type != plumbing.CommitObject {
			return nil, fmt.Errorf("it has an object of the type %s", header.Type)
		}
		content := &prefixWriter{room: startSize}
		if header.Type != plumbing.BlobObject {
			content.room = header.Length
			room -= header.Length
		}
		if room < 0 || header.Length < 0 {
			return nil, fmt.Errorf("its commits and trees are over the limit of %d MiB", maxStructure>>20)
		}
		sum := newObjectHash(idLength, header.Type.String(), header.Length)
		search := secrets.Search()
		if _, _, err := scanner.NextObject(io.MultiWriter(sum, search, content)); err != nil {
			return nil, err
		}
		p.add(hex.EncodeToString(sum.Sum(nil)), header, content.data, search.Found())
	}
	return p, nil
}

func (p *pack) add(id string, header *packfile.ObjectHeader, content []byte, secrets []string) {
	switch header.Type {
	case plumbing.BlobObject:
		p.blobs[id] = blob{size: header.Length, secrets: secrets, key: holdsKey(content), lfs: lfsObject(content)}
		return
	case plumbing.TreeObject:
		p.trees[id] = content
	default:
		p.commits[id] = parseCommit(content)
	}
	p.secretInStructure = p.secretInStructure || len(secrets) > 0
}

// parseCommit reads parents only where git does: straight after the tree.
func parseCommit(content []byte) (parsed commit) {
	first, rest, _ := strings.Cut(string(content), "\n")
	parsed.tree = strings.TrimPrefix(first, "tree ")
	for line := range strings.Lines(rest) {
		parent, isParent := strings.CutPrefix(line, "parent ")
		if !isParent {
			break
		}
		parsed.parents = append(parsed.parents, strings.TrimSpace(parent))
	}
	return parsed
}

type entry struct{ name, id string }

type treeEntry struct {
	entry
	mode string
}

// parseTree reads entries of the form "MODE NAME\x00ID".
func parseTree(content []byte, idLength int) (entries []treeEntry, err error) {
	for len(content) > 0 {
		label, rest, _ := bytes.Cut(content, []byte{0})
		mode, name, named := bytes.Cut(label, []byte(" "))
		if !named || len(rest) < idLength/2 {
			return nil, errors.New("a tree is damaged")
		}
		entries = append(entries, treeEntry{entry{name: string(name), id: hex.EncodeToString(rest[:idLength/2])}, string(mode)})
		content = rest[idLength/2:]
	}
	return entries, nil
}

// prefixWriter keeps the first bytes that are written to it.
type prefixWriter struct {
	room int64
	data []byte
}

func (w *prefixWriter) Write(data []byte) (int, error) {
	taken := min(int64(len(data)), w.room)
	w.data = append(w.data, data[:taken]...)
	w.room -= taken
	return len(data), nil
}
