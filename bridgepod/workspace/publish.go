package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"bobbin.dev/bobbin/bridgepod/inspect"
	"bobbin.dev/bobbin/bridgepod/link"
	"bobbin.dev/bobbin/bridgepod/stream"
)

// publish makes the push that the manager has authorised.
func (r *repository) publish(ctx context.Context, push stream.Publish) error {
	update := push.Update
	if err := errors.Join(checkURL(push.URL), r.checkRef(ctx, push.Branch), r.checkRef(ctx, update.New)); err != nil {
		return err
	}
	p, err := r.pack(ctx, []string{update.New}, []string{update.Old, r.mergeBase(ctx, []string{update.New})}, push.Rules)
	if err != nil {
		return err
	}
	if err := p.CheckPush(push); err != nil {
		return err
	}
	if err := r.send(ctx, push, p); err != nil {
		// The answer may have been lost, or someone else may have pushed first.
		switch tip, fetchErr := r.fetchBranches(ctx); {
		case fetchErr != nil || tip == update.Old:
			return fmt.Errorf("pushing to branch %s: %w", push.Branch, err)
		case tip != update.New:
			return inspect.Refuse(stream.ObstacleMoved, "others keep pushing to branch %s", push.Branch)
		}
	}
	r.Seen = update.New
	// The agent's git status then knows of the push. The next fetch mends a failure.
	_ = r.run(ctx, "update-ref", remoteRef(push.Branch), update.New)
	return nil
}

func (r *repository) send(ctx context.Context, push stream.Publish, p packed) error {
	address, proxied := r.volume.spell(strings.TrimSpace(push.URL))
	if err := r.uploadLFS(ctx, p, address, proxied); err != nil {
		return err
	}
	if !proxied {
		return r.volume.explainAccess(address, r.pushDirectly(ctx, address, push))
	}
	evidence, err := json.Marshal(p.Evidence)
	if err != nil {
		return err
	}
	file, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	body := io.MultiReader(bytes.NewReader(append(evidence, '\n')), file)
	return exchange(ctx, http.MethodPost, r.grantURL+link.GrantPush, body, nil)
}

// uploadLFS comes first, so that the branch never points to an object that the server lacks.
func (r *repository) uploadLFS(ctx context.Context, p packed, address string, proxied bool) error {
	objects := slices.Sorted(maps.Keys(p.lfsObjects()))
	if len(objects) == 0 {
		return nil
	}
	settings := []string{"-c", "lfs.locksverify=false", "-c", "remote.bobbin.url=" + address}
	if ownServer := r.settings(ctx, `^lfs\.(push)?url$`, "--file", ".lfsconfig"); proxied && len(ownServer) == 0 {
		settings = append(settings, "-c", "lfs.pushurl="+r.grantURL+link.GrantLFS)
	}
	for batch := range slices.Chunk(objects, 500) {
		if err := r.run(ctx, slices.Concat(settings, []string{"lfs", "push", "--object-id", "bobbin"}, batch)...); err != nil {
			return fmt.Errorf("uploading the files of Git LFS: %s", strings.ReplaceAll(err.Error(), r.grantURL, address))
		}
	}
	return nil
}

// pushDirectly is for a remote that no credential covers, such as one over SSH. It pushes from a repository
// that shares only the objects, so that nothing in the workspace's settings can send it elsewhere.
func (r *repository) pushDirectly(ctx context.Context, address string, push stream.Publish) error {
	format, err := r.output(ctx, "rev-parse", "--show-object-format")
	if err != nil {
		return err
	}
	outside := r.volume.git(r.scratch)
	if err := outside.run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+format, "outbox"); err != nil {
		return err
	}
	outbox := outside.with("GIT_DIR=outbox", "GIT_OBJECT_DIRECTORY="+r.gitDir()+"/objects", "GIT_SHALLOW_FILE="+r.gitDir()+"/shallow")
	// The lease holds the branch to the old commit, from which the new one is known to follow.
	ref := "refs/heads/" + push.Branch
	return outbox.run(ctx, "push", "--quiet", "--force-with-lease="+ref+":"+push.Update.Old, "--", address, push.Update.New+":"+ref)
}
