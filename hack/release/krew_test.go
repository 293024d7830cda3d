package release

import (
	"os"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

func TestRelease(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Release")
}

var _ = It("The krew manifest names each archive with its digest", func(ctx SpecContext) {
	r := &Release{Dir: GinkgoT().TempDir(), Version: "1.2.3", Platforms: []string{"windows/amd64"}, Downloads: "https://files.example.com/1.2.3/"}
	Expect(write(r.CLI("windows/amd64"), []byte("abc"))).To(Succeed())
	Expect((&builder{Release: r}).writeKrew(ctx)).To(Succeed())
	text, err := os.ReadFile(r.Krew())
	Expect(err).NotTo(HaveOccurred())
	var manifest struct{ Spec map[string]any }
	Expect(yaml.Unmarshal(text, &manifest)).To(Succeed())
	Expect(manifest.Spec).To(HaveKeyWithValue("version", "v1.2.3"))
	Expect(yaml.Marshal(manifest.Spec["platforms"])).To(MatchYAML(`
- selector: {matchLabels: {os: windows, arch: amd64}}
  uri: https://files.example.com/1.2.3/kubectl-bobbin_1.2.3_windows_amd64.tar.gz
  sha256: ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad
  bin: kubectl-bobbin.exe`))
})
