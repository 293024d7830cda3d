// Package packaging tests what a platform team installs, on the dev cluster: the release, the charts,
// the kustomize bases, the GitOps and monitoring files, and the manifests in the docs.
package packaging

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"bobbin.dev/bobbin/hack/devcluster"
	"bobbin.dev/bobbin/hack/release"
	"bobbin.dev/bobbin/test/harness"
)

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
rules:
- {level: Metadata, verbs: [list, watch], users: ["system:serviceaccount:bobbin-system:bobbin-manager"]}
`

var (
	cluster *harness.Cluster
	// built is a release for amd64, in a folder outside the checkout, and pushed to the cluster's registry.
	built *release.Release
	// auditLog has each list and watch of the manager's.
	auditLog    string
	helmProgram string
)

func TestPackaging(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Packaging")
}

var _ = BeforeSuite(func(ctx context.Context) {
	dir := GinkgoT().TempDir()
	auditLog = filepath.Join(dir, "audit.log")
	cluster = harness.Start(devcluster.Options{APIServerFlags: map[string]string{"audit-policy-file": save(auditPolicy), "audit-log-path": auditLog}})
	helmProgram = filepath.Join(run(exec.Command(inCheckout("hack/tools.sh"), "helm")), "helm")
	built = &release.Release{
		Root: cluster.Root, Dir: filepath.Join(dir, "dist"), Version: "0.0.1-test", Registry: cluster.Registry + "/acme", Platforms: []string{"linux/amd64"},
	}
	Expect(built.Build(ctx)).To(Succeed())
	Expect(built.Push(ctx, built.Registry)).To(Succeed())
})

func inCheckout(path string) string { return filepath.Join(cluster.Root, path) }

func read(path string) string {
	GinkgoHelper()
	text, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}

// save gives the path of a new file.
func save(text string) string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "kustomization.yaml")
	Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return path
}

// try runs a command, outside the checkout unless it has a folder. Its error holds the command's stderr.
func try(command *exec.Cmd) (string, error) {
	if command.Dir == "" {
		command.Dir = os.TempDir()
	}
	var stderr strings.Builder
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		err = errors.Join(err, errors.New(command.String()+"\n"+string(output)+stderr.String()))
	}
	return strings.TrimSpace(string(output)), err
}

func run(command *exec.Cmd) string {
	GinkgoHelper()
	output, err := try(command)
	Expect(err).NotTo(HaveOccurred())
	return output
}

func helm(on *devcluster.Cluster, args ...string) *exec.Cmd {
	command := exec.Command(helmProgram, args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+on.Kubeconfig, "KUBECACHEDIR="+filepath.Join(on.Dir, "kubectl-cache"), "HELM_CACHE_HOME="+filepath.Join(on.Dir, "helm"))
	return command
}

func kubectl(args ...string) *exec.Cmd { return cluster.Kubectl(context.Background(), args...) }

// render gives a packaged chart's manifests for values in YAML.
func render(chart, values string) (string, error) {
	return try(helm(cluster.Cluster, "template", "agents", built.Chart(chart), "--namespace", devcluster.SystemNamespace, "--values", save(values)))
}

func rendered(chart, values string) []*unstructured.Unstructured {
	GinkgoHelper()
	text, err := render(chart, values)
	Expect(err).NotTo(HaveOccurred())
	return parse(text)
}

// parse gives the documents of a YAML text that are not empty.
func parse(text string) (objects []*unstructured.Unstructured) {
	GinkgoHelper()
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text))
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		Expect(err).NotTo(HaveOccurred(), text)
		if len(object.Object) > 0 {
			objects = append(objects, object)
		}
	}
}

// byName keys objects as "Kind/name", or "Kind/name in namespace".
func byName(objects []*unstructured.Unstructured) map[string]map[string]any {
	named := map[string]map[string]any{}
	for _, object := range objects {
		named[strings.TrimSuffix(object.GetKind()+"/"+object.GetName()+" in "+object.GetNamespace(), " in ")] = object.Object
	}
	return named
}
