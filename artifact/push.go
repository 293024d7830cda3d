// Package artifact fetches, verifies, caches and publishes bridge files.
package artifact

import (
	"context"
	"fmt"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const (
	configMediaType types.MediaType = "application/vnd.bobbin.bridge.config.v1+json"
	layerMediaType  types.MediaType = "application/vnd.bobbin.bridge.v1"
)

// Push publishes file as an OCI artifact with one raw layer, so that the
// layer's digest is the file's.
func Push(ctx context.Context, reference string, file []byte, opts ...remote.Option) error {
	ref, err := name.ParseReference(reference)
	if err != nil {
		return err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), configMediaType)
	image, err := mutate.AppendLayers(base, static.NewLayer(file, layerMediaType))
	if err != nil {
		return fmt.Errorf("making the artifact's image: %w", err)
	}
	if err := remote.Write(ref, image, append([]remote.Option{remote.WithContext(ctx)}, opts...)...); err != nil {
		return fmt.Errorf("pushing %s: %w", ref, err)
	}
	return nil
}
