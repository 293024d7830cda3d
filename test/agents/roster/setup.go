package roster

import (
	"bytes"
	"maps"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/hack/modelserver"
)

// Root is the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Install installs the agent unless it is there, and returns the folder of its launcher.
func (a Agent) Install() string {
	ginkgo.GinkgoHelper()
	install := exec.Command(filepath.Join(Root(), "hack", "agents.sh"), a.Name)
	install.Stderr = ginkgo.GinkgoWriter
	dir, err := install.Output()
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return strings.TrimSpace(string(dir))
}

// Model is a scripted model that is being served.
type Model struct {
	*modelserver.Server
	URL string
}

// StartModel serves one until the calling node ends.
func StartModel(key string) Model {
	model := &modelserver.Server{Key: key, Record: true, Scripts: map[string]string{
		"Which colour? Blue": "[[say Blue it is]]",
		"Look around.":       "[[slow 10]]",
		"Do the chore.":      "[[after I have handed it on.]][[run sleep 1; echo done >chore.txt]][[say The chore is done.]]",
	}}
	server := httptest.NewServer(model)
	ginkgo.DeferCleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return Model{model, server.URL}
}

// Sample reads the Provider in config/samples/NAME.yaml.
func Sample(name string) *v1alpha1.Provider {
	ginkgo.GinkgoHelper()
	text, err := os.ReadFile(filepath.Join(Root(), "config", "samples", name+".yaml"))
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	provider := &v1alpha1.Provider{}
	for document := range bytes.SplitSeq(text, []byte("\n---\n")) {
		if bytes.Contains(document, []byte("\nkind: Provider\n")) {
			gomega.Expect(yaml.UnmarshalStrict(document, provider)).To(gomega.Succeed())
		}
	}
	return provider
}

// Provider is the agent's sample, bound to a scripted model. That is also its proxy for every other
// host, and refuses to be one, so nothing that the agent tries leaves the machine.
func (a Agent) Provider(model Model) *v1alpha1.Provider {
	ginkgo.GinkgoHelper()
	provider := Sample(a.Name)
	vendor, err := url.Parse(provider.Spec.Credentials[0].URL)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	provider.Spec.Credentials[0].URL = model.URL + vendor.Path
	provider.Spec.EnvVars = map[string]string{"HTTPS_PROXY": model.URL, "HTTP_PROXY": model.URL, "NO_PROXY": "127.0.0.1,localhost"}
	maps.Copy(provider.Spec.EnvVars, a.Env)
	return provider
}

// WriteFiles makes files under a folder.
func WriteFiles(dir string, files map[string]string) {
	ginkgo.GinkgoHelper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		gomega.Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(gomega.Succeed())
		gomega.Expect(os.WriteFile(path, []byte(content), 0o644)).To(gomega.Succeed())
	}
}
