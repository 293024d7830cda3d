package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/policy"
)

const (
	// maxVisits and maxPath bound the walk of trees that name each other many times over.
	maxVisits = 2_000_000
	maxPath   = 4096
	maxNamed  = 20
)

const dependencies = "a folder of dependencies"

var errTooMany = errors.New("it has too many files, or folders that are nested too deeply")

// File is one version of a file that a pack adds.
type File struct {
	Path string
	Size int64
	// Secret says that it holds a Secret's value which the repository did not have at that path.
	Secret bool
	// LFS is the id of the object that it points to, if it is a pointer of Git LFS.
	LFS string
}

// Report is what a pack would add to a repository.
type Report struct {
	Files []File
	Held  []stream.Held
	// Denied describes the changes that a rule denies.
	Denied []string
	// SecretElsewhere says that a Secret's value is in a commit's message, a name, or content that has no path.
	SecretElsewhere bool
	// Parents are those of the commits that the pack has on the way from its tips.
	Parents  []string
	Evidence Evidence
}

// Pack inspects a pack without deltas, which has the commits that lead to the tips. The rules are
// judged on the first tip.
func Pack(from io.Reader, tips []string, secrets *Secrets, rules policy.Rules, lookup Lookup) (Report, error) {
	p, err := readPack(from, len(tips[0]), secrets)
	if err != nil {
		return Report{}, fmt.Errorf("reading the pack: %w", err)
	}
	w := &walk{
		pack: p, secrets: secrets, visited: map[entry]bool{}, placed: map[string]bool{}, held: map[entry]bool{},
		earlier: &earlier{idLength: p.idLength, lookup: lookup, read: map[string]Object{}},
	}
	for _, root := range w.followCommits(tips) {
		if err := w.visit("", root, false); err != nil {
			return Report{}, fmt.Errorf("reading the pack: %w", err)
		}
	}
	if len(rules) > 0 {
		if err := w.judgePaths(tips[0], rules); err != nil {
			return Report{}, fmt.Errorf("judging the rules on paths: %w", err)
		}
	}
	report := w.report
	report.SecretElsewhere = p.secretInStructure
	for id, content := range p.blobs {
		report.SecretElsewhere = report.SecretElsewhere || len(content.secrets) > 0 && !w.placed[id]
	}
	slices.SortStableFunc(report.Held, func(a, b stream.Held) int { return cmp.Compare(a.Path, b.Path) })
	report.Evidence = w.earlier.evidence()
	return report, nil
}

type walk struct {
	*pack
	secrets *Secrets
	earlier *earlier
	// visited has the objects that were seen, each with its whole path, and placed their ids alone.
	visited map[entry]bool
	placed  map[string]bool
	// held has the entries of report.Held, which several trees may name.
	held   map[entry]bool
	report Report
}

// followCommits gives the trees of the pack's commits, and notes the commits that those build on.
func (w *walk) followCommits(tips []string) (roots []string) {
	parents := map[string]bool{}
	for pending := slices.Clone(tips); len(pending) > 0; pending = pending[1:] {
		found, inPack := w.commits[pending[0]]
		if !inPack {
			w.earlier.commits = append(w.earlier.commits, pending[0])
			continue
		}
		roots = append(roots, found.tree)
		for _, parent := range found.parents {
			if !parents[parent] {
				parents[parent] = true
				pending = append(pending, parent)
			}
		}
	}
	w.report.Parents = slices.Sorted(maps.Keys(parents))
	return roots
}

// visit looks at an object and all below it. The files of a folder that is held need no approval of their own.
func (w *walk) visit(at, id string, inHeldFolder bool) error {
	content, isBlob := w.blobs[id]
	tree, isTree := w.trees[id]
	if !isBlob && !isTree || w.visited[entry{at, id}] {
		return nil
	}
	if len(w.visited) >= maxVisits || len(at) > maxPath {
		return errTooMany
	}
	w.visited[entry{at, id}] = true
	w.placed[id] = true
	if isBlob {
		secret := len(content.secrets) > 0 && !w.earlier.held(at, content.secrets, w.secrets)
		w.report.Files = append(w.report.Files, File{Path: at, Size: content.size, Secret: secret, LFS: content.lfs})
		switch why := concern(at, content); {
		case why == "" || inHeldFolder:
		case content.key && !w.earlier.heldKey(at):
			w.hold(at, at, why, id)
		default:
			w.holdIfNew(at, at, why, id)
		}
		return nil
	}
	if !inHeldFolder && IsDependencyFolder(path.Base(at)) {
		inHeldFolder = w.holdIfNew(at, at+"/", dependencies, id)
	}
	entries, err := parseTree(tree, w.idLength)
	if err != nil {
		return err
	}
	for _, child := range entries {
		childPath := path.Join(at, child.name)
		if !inHeldFolder {
			w.judgeCopy(childPath, child)
		}
		if err := w.visit(childPath, child.id, inHeldFolder); err != nil {
			return err
		}
	}
	return nil
}

// judgeCopy goes by the name of an entry whose content the repository has already. After a copy of
// .env.example was pushed as .env, no later change to it would be held.
func (w *walk) judgeCopy(at string, child treeEntry) {
	_, isBlob := w.blobs[child.id]
	_, isTree := w.trees[child.id]
	isFolder := version{child.mode, child.id}.isFolder()
	switch {
	case isBlob, isTree:
	case isFolder && IsDependencyFolder(child.name):
		w.holdIfNew(at, at+"/", dependencies, child.id)
	case !isFolder && concern(at, blob{}) != "":
		w.holdIfNew(at, at, concern(at, blob{}), child.id)
	}
}

// holdIfNew lets pass what the repository tracks already.
func (w *walk) holdIfNew(at, shown, why, id string) (held bool) {
	if len(w.earlier.versions(at)) > 0 {
		return false
	}
	w.hold(at, shown, why, id)
	return true
}

func (w *walk) hold(at, shown, why, id string) {
	if !w.held[entry{at, id}] {
		w.held[entry{at, id}] = true
		w.report.Held = append(w.report.Held, stream.Held{Path: strings.ToValidUTF8(shown, "\ufffd"), Why: why, Object: id})
	}
}

// SecretPaths names the files that hold a Secret's value.
func (r Report) SecretPaths() (paths []string) {
	for _, file := range r.Files {
		if file.Secret {
			paths = append(paths, file.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// HoldsSecret reports whether a Secret's value is anywhere in the pack.
func (r Report) HoldsSecret() bool { return r.SecretElsewhere || len(r.SecretPaths()) > 0 }

// Refusal says why work must not be pushed.
type Refusal struct {
	// Obstacle is one of the stream package's, or empty.
	Obstacle string
	Message  string
}

func (r *Refusal) Error() string { return r.Message }

// Refuse makes a Refusal.
func Refuse(obstacle, format string, args ...any) error {
	return &Refusal{Obstacle: obstacle, Message: fmt.Sprintf(format, args...)}
}

// CheckContent refuses a Secret's value, and a held file that is not among the approved ones.
func (r Report) CheckContent(approved []stream.Held) error {
	if paths := r.SecretPaths(); len(paths) > 0 {
		return Refuse(stream.ObstacleSecret, "a Secret's value is in %s", List(paths))
	}
	if r.SecretElsewhere {
		return Refuse(stream.ObstacleSecret, "a Secret's value is in a file's name or a commit's message")
	}
	if len(r.Denied) > 0 {
		return Refuse(stream.ObstacleDenied, "the Provider's rules deny %s", List(r.Denied))
	}
	var waiting []string
	for _, held := range r.Held {
		if !slices.ContainsFunc(approved, func(a stream.Held) bool { return a.Object == held.Object }) {
			waiting = append(waiting, held.Path+" ("+held.Why+")")
		}
	}
	if len(waiting) > 0 {
		return Refuse(stream.ObstacleHeld, "these need approval: %s", List(waiting))
	}
	return nil
}

// CheckPush is CheckContent for a pack that must also lead from the old commit to the new one, so that
// the push drops no commit.
func (r Report) CheckPush(push stream.Publish) error {
	if old := push.Update.Old; old != "" && !slices.Contains(r.Parents, old) {
		return Refuse("", "commit %.12s does not follow from %.12s, and Bobbin pushes only forwards", push.Update.New, old)
	}
	return r.CheckContent(push.Approved)
}

// List joins names for a message, and counts those that do not fit.
func List(names []string) string {
	if len(names) > maxNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamed], ", "), len(names)-maxNamed)
	}
	return strings.Join(names, ", ")
}
