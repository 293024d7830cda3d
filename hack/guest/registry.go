package guest

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"bobbin.dev/bobbin/hack/image"
)

// startRegistry serves an empty registry, and adds the image that containerd makes sandboxes from.
func (c *Cluster) startRegistry(ctx context.Context) error {
	listener, err := c.network.listen(Registry)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: registry.New(registry.Logger(log.New(io.Discard, "", 0))), ReadHeaderTimeout: time.Minute}
	c.cleanups = append(c.cleanups, func() { server.Close() })
	go func() { _ = server.Serve(listener) }()

	busybox, err := os.ReadFile(filepath.Join(c.disk, "busybox"))
	if err != nil {
		return err
	}
	pause, err := image.New("amd64", v1.Config{User: "65535", Entrypoint: []string{"/sleep", "inf"}}, image.Files{"/sleep": busybox})
	if err != nil {
		return fmt.Errorf("making the pause image: %w", err)
	}
	c.PushRegistry, err = c.expose(Registry)
	if err != nil {
		return err
	}
	return crane.Push(pause, c.PushRegistry+"/pause:latest", crane.WithContext(ctx))
}
