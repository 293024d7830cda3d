package devcluster

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/registry"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/artifact"
	"bobbin.dev/bobbin/hack/firstparty"
)

// Artifact is a bridge in the cluster's registry.
type Artifact struct {
	Name      string
	Reference string
	// Digest and ByteLength are the file's.
	Digest     string
	ByteLength int64
}

// Object returns the BridgeArtifact, named after the bridge.
func (a Artifact) Object(namespace string) *v1alpha1.BridgeArtifact {
	return &v1alpha1.BridgeArtifact{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "BridgeArtifact"},
		ObjectMeta: metav1.ObjectMeta{Name: a.Name, Namespace: namespace},
		Spec: v1alpha1.BridgeArtifactSpec{
			PluginID: "provider-" + a.Name, Runtime: "Native", Digest: a.Digest, ByteLength: a.ByteLength,
			Source:         v1alpha1.ArtifactSource{OCI: &v1alpha1.OCISource{Reference: a.Reference}},
			ExtensionKinds: firstparty.ExtensionKinds[a.Name],
		},
	}
}

// Push puts a file in the cluster's registry.
func (c *Cluster) Push(ctx context.Context, name string, file []byte) (Artifact, error) {
	a := Artifact{
		Name: name, Reference: c.Registry + "/bridges/" + name + ":dev",
		Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(file)), ByteLength: int64(len(file)),
	}
	return a, artifact.Push(ctx, a.Reference, file)
}

func (c *Cluster) startRegistry(ctx context.Context) error {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	c.onStop(func() error {
		server.Close()
		return nil
	})
	c.Registry = server.Listener.Addr().String()
	c.Artifacts = map[string]Artifact{}
	paths, err := filepath.Glob(filepath.Join(c.opts.BinDir, "bridges", "*"))
	if err != nil {
		return err
	}
	for _, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		name := filepath.Base(path)
		c.Artifacts[name], err = c.Push(ctx, name, file)
		if err != nil {
			return fmt.Errorf("pushing %s: %w", path, err)
		}
	}
	return nil
}
