package inspect

import (
	"encoding/hex"
	"slices"
	"strings"
)

// maxEarlier bounds an earlier version of a file that is searched for a value.
const maxEarlier = 4 << 20

// Object is a git object with its content.
type Object struct {
	Type    string `json:"type"`
	Content []byte `json:"content"`
}

// Lookup finds an object that the pack builds on. It gives the zero Object for one that it does not have,
// or that is larger than limit.
type Lookup func(id string, limit int) Object

// Evidence is the objects that one inspection has looked up. It lets another reach the same verdict
// without the repository. A server takes a push only if it has the commits that the pack builds on, so
// whatever their hashes lead to is on the server already.
type Evidence []Object

// Lookup finds the objects by hashing them, so that none can pass for another.
func (e Evidence) Lookup(idLength int) Lookup {
	byID := map[string]Object{}
	for _, object := range e {
		sum := newObjectHash(idLength, object.Type, int64(len(object.Content)))
		sum.Write(object.Content)
		byID[hex.EncodeToString(sum.Sum(nil))] = object
	}
	return func(id string, _ int) Object { return byID[id] }
}

// earlier reads the commits that a pack builds on.
type earlier struct {
	commits  []string
	idLength int
	lookup   Lookup
	read     map[string]Object
}

func (e *earlier) object(id string) Object {
	if _, known := e.read[id]; !known {
		e.read[id] = e.lookup(id, maxEarlier)
	}
	return e.read[id]
}

// versions gives the ids that a path has in those commits.
func (e *earlier) versions(path string) (ids []string) {
	for _, id := range e.commits {
		if object := e.object(id); object.Type == "commit" {
			if found := e.descend(parseCommit(object.Content).tree, path); found != "" {
				ids = append(ids, found)
			}
		}
	}
	return ids
}

func (e *earlier) descend(id, path string) string {
	for name := range strings.SplitSeq(path, "/") {
		object := e.object(id)
		entries, _ := parseTree(object.Content, e.idLength) // What cannot be read excuses nothing.
		at := slices.IndexFunc(entries, func(entry treeEntry) bool { return entry.name == name })
		if object.Type != "tree" || at < 0 {
			return ""
		}
		id = entries[at].id
	}
	return id
}

// held reports whether the file at a path had all of the values before.
func (e *earlier) held(path string, values []string, secrets *Secrets) bool {
	var before []string
	for _, id := range e.versions(path) {
		before = append(before, secrets.In(string(e.object(id).Content))...)
	}
	return !slices.ContainsFunc(values, func(value string) bool { return !slices.Contains(before, value) })
}

// heldKey reports whether the file at a path had a likely key before, as a test's fixture may.
func (e *earlier) heldKey(path string) bool {
	return slices.ContainsFunc(e.versions(path), func(id string) bool { return holdsKey(e.object(id).Content) })
}

func (e *earlier) evidence() (evidence Evidence) {
	for _, object := range e.read {
		if object.Type != "" {
			evidence = append(evidence, object)
		}
	}
	return evidence
}
