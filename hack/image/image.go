// Package image assembles container images without Docker. The same files give the same digest.
package image

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Files maps paths to contents. Everyone may read and run each file.
type Files map[string][]byte

// Tar archives the files in the order of their paths.
func (f Files) Tar() ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, path := range slices.Sorted(maps.Keys(f)) {
		if err := writer.WriteHeader(&tar.Header{Name: strings.TrimPrefix(path, "/"), Mode: 0o755, Size: int64(len(f[path]))}); err != nil {
			return nil, fmt.Errorf("archiving %s: %w", path, err)
		}
		if _, err := writer.Write(f[path]); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}

// New makes a Linux image with one compressed layer.
func New(arch string, config v1.Config, files Files) (v1.Image, error) {
	archive, err := files.Tar()
	if err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil },
		tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, fmt.Errorf("making the image's layer: %w", err)
	}
	return FromLayers(arch, config, layer)
}

// FromLayers makes a Linux image.
func FromLayers(arch string, config v1.Config, layers ...v1.Layer) (v1.Image, error) {
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err := mutate.ConfigFile(base, &v1.ConfigFile{OS: "linux", Architecture: arch, Config: config, RootFS: v1.RootFS{Type: "layers"}})
	if err != nil {
		return nil, fmt.Errorf("configuring the image: %w", err)
	}
	return mutate.AppendLayers(base, layers...)
}
