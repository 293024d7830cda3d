//go:build e2e

package e2e

import (
	"context"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/crane"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/artifact"
	"bobbin.dev/bobbin/hack/devcluster"
	"bobbin.dev/bobbin/hack/image"
)

// pushImage publishes the files with a shell, and gives the image's reference. Its layer is not
// compressed, since an emulated node would take minutes to inflate an agent.
func (in *installation) pushImage(name string, more image.Files) string {
	files := image.Files{
		// Debian's static BusyBox finds its other programs in itself.
		"/bin/sh":     in.read(filepath.Join(in.run(in.Root, "hack/guest/disk.sh"), "busybox")),
		"/etc/passwd": []byte("agent:x:1000:1000::/tmp:/bin/sh\n"),
	}
	maps.Copy(files, more)
	archive, err := files.Tar()
	in.g.Expect(err).NotTo(HaveOccurred())
	built, err := image.FromLayers("amd64", v1.Config{User: "1000", Env: []string{"PATH=/bin"}}, static.NewLayer(archive, types.OCIUncompressedLayer))
	in.g.Expect(err).NotTo(HaveOccurred())
	digest, err := built.Digest()
	in.g.Expect(err).NotTo(HaveOccurred())
	in.g.Expect(crane.Push(built, in.pushTo+"/e2e/"+name)).To(Succeed())
	return in.release.Registry + "/e2e/" + name + "@" + digest.String()
}

var sharedLibrary = regexp.MustCompile(`(/\S+) \(0x`)

// pushAgent publishes an image with one of the pinned agents, and the libraries that it links.
func (in *installation) pushAgent(name string) string {
	program := filepath.Join(in.run(in.Root, "hack/agents.sh", name), name)
	files := image.Files{"/bin/" + name: in.read(program)}
	if name == "codex" { // Its models reach their tools through a second program, which lies beside the first.
		const host = "codex-code-mode-host"
		target, err := filepath.EvalSymlinks(program)
		in.g.Expect(err).NotTo(HaveOccurred())
		files["/bin/"+host] = in.read(filepath.Join(filepath.Dir(target), host))
	}
	// ldd fails for a static program, which needs no library.
	linked, _ := exec.Command("ldd", program).Output()
	for _, library := range sharedLibrary.FindAllStringSubmatch(string(linked), -1) {
		files[library[1]] = in.read(library[1])
	}
	return in.pushImage(name, files)
}

// pushBridge publishes a file, and makes it one of the cluster's artifacts.
func (in *installation) pushBridge(name string, file []byte) devcluster.Artifact {
	tag := "/e2e/bridges/" + name + ":latest"
	in.g.Expect(artifact.Push(context.Background(), in.pushTo+tag, file, remote.WithAuthFromKeychain(authn.DefaultKeychain))).To(Succeed())
	in.Artifacts[name] = devcluster.Artifact{Name: name, Reference: in.release.Registry + tag, Digest: artifact.Digest(file), ByteLength: int64(len(file))}
	return in.Artifacts[name]
}
