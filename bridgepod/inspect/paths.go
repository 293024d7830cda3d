package inspect

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/policy"
)

// A version is what one commit has at a path. Its zero value says that there is nothing.
type version struct{ mode, id string }

func (v version) isFolder() bool { return strings.TrimLeft(v.mode, "0") == "40000" }

func (v version) isFile() bool { return v.id != "" && !v.isFolder() }

// judgePaths applies the Provider's rules to every file that the pack adds, changes or deletes. A file counts
// as changed if it differs from each commit that the pack builds on, so what others have done is left out.
func (w *walk) judgePaths(tip string, rules policy.Rules) error {
	now, err := w.rootOf(tip)
	if err != nil {
		return err
	}
	var before []version
	for _, id := range w.earlier.commits {
		root, err := w.rootOf(id)
		if err != nil {
			return err
		}
		before = append(before, root)
	}
	if len(before) == 0 {
		before = []version{{}}
	}
	c := &comparison{walk: w, rules: rules}
	if err := c.compare("", now, before); err != nil {
		return err
	}
	// The history is pushed too, with the versions that a later commit has undone.
	judged := append(before, now)
	for _, id := range slices.Sorted(maps.Keys(w.commits)) {
		if err := c.compare("", version{"40000", w.commits[id].tree}, judged); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) rootOf(id string) (version, error) {
	if found, inPack := w.commits[id]; inPack {
		return version{"40000", found.tree}, nil
	}
	object := w.earlier.object(id)
	if object.Type != "commit" {
		return version{}, fmt.Errorf("commit %.12s cannot be read", id)
	}
	return version{"40000", parseCommit(object.Content).tree}, nil
}

type comparison struct {
	*walk
	rules  policy.Rules
	visits int
}

func (c *comparison) compare(at string, now version, before []version) error {
	if slices.Contains(before, now) {
		return nil
	}
	c.visits++
	if c.visits > maxVisits || len(at) > maxPath {
		return errTooMany
	}
	if now.isFile() || slices.ContainsFunc(before, version.isFile) {
		c.judge(at, now)
	}
	// The first of each name's versions is the tip's.
	children := map[string][]version{}
	for i, folder := range append([]version{now}, before...) {
		entries, err := c.list(folder)
		if err != nil {
			return fmt.Errorf("listing %q: %w", at, err)
		}
		for _, child := range entries {
			if children[child.name] == nil {
				children[child.name] = make([]version, 1+len(before))
			}
			children[child.name][i] = version{child.mode, child.id}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(children)) {
		if err := c.compare(path.Join(at, name), children[name][0], children[name][1:]); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) list(folder version) ([]treeEntry, error) {
	if !folder.isFolder() {
		return nil, nil
	}
	if tree, inPack := c.trees[folder.id]; inPack {
		return parseTree(tree, c.idLength)
	}
	object := c.earlier.object(folder.id)
	if object.Type != "tree" {
		return nil, fmt.Errorf("tree %.12s cannot be read", folder.id)
	}
	return parseTree(object.Content, c.idLength)
}

func (c *comparison) judge(file string, now version) {
	rule := c.rules.ForPath(file)
	if rule == nil || rule.Decision == policy.Allow {
		return
	}
	shown, verb := strings.ToValidUTF8(file, "\ufffd"), "changed"
	if !now.isFile() {
		verb = "deleted"
	}
	why := verb + ", under the rule " + rule.String()
	if rule.Decision == policy.Deny {
		c.report.Denied = append(c.report.Denied, shown+" ("+why+")")
		return
	}
	// An approval is for this content at this path, and for no other.
	seal := sha256.Sum256([]byte(file + "\x00" + now.mode + now.id))
	c.report.Held = append(c.report.Held, stream.Held{Path: shown, Why: why, Object: fmt.Sprintf("%x", seal)})
}
