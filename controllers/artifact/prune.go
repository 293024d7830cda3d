package artifact

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/store"
)

// Prune removes the cached files that no BridgeArtifact names and no Provider runs.
func (r *Reconciler) Prune(ctx context.Context) error {
	artifacts := &v1alpha1.BridgeArtifactList{}
	providers := &v1alpha1.ProviderList{}
	if err := errors.Join(r.List(ctx, artifacts), r.List(ctx, providers)); err != nil {
		return fmt.Errorf("listing the artifacts in use: %w", err)
	}
	var keep []string
	for _, object := range artifacts.Items {
		keep = append(keep, strings.ToLower(object.Spec.Digest))
		if object.Status.Verified != nil {
			keep = append(keep, object.Status.Verified.Digest)
		}
	}
	for _, provider := range providers.Items {
		for _, claimant := range []*v1alpha1.Claimant{provider.Status.Active, provider.Status.Candidate} {
			keep = append(keep, claimant.Digests()...)
		}
	}
	// An hour spares the file of a BridgeArtifact that came after the list.
	return errors.Join(r.Cache.Prune(keep), r.Store.PruneBlobs(ctx, func(blob store.Blob) bool {
		return strings.HasPrefix(blob.Name, "sha256:") && !slices.Contains(keep, blob.Name) && time.Since(blob.CreatedAt) > time.Hour
	}))
}
