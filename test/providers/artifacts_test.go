package providers

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/artifact"
	"bobbin.dev/bobbin/test/harness"
)

// script is a bridge that runs echo, and differs from any other by its comment.
func script(comment string) string {
	return fmt.Sprintf("#!/bin/sh\n# %s\nexec %s\n", comment, filepath.Join(cluster.Root, "bin/bridges/echo"))
}

func createArtifact(name, digest, fields string) {
	GinkgoHelper()
	object := &v1alpha1.BridgeArtifact{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.BridgeArtifactSpec{PluginID: "test", Digest: digest}}
	Expect(yaml.UnmarshalStrict([]byte(fields), &object.Spec)).To(Succeed())
	ns.Create(object)
}

// inline puts a file in a ConfigMap, and gives the YAML that makes it a BridgeArtifact's spec.
func inline(name, file string) string {
	ns.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"bridge": file}})
	return fmt.Sprintf("{digest: %s, byteLength: null, source: {oci: null, configMap: {name: %s, key: bridge}}}", artifact.Digest([]byte(file)), name)
}

func artifactMessage(name, reason string) string {
	GinkgoHelper()
	ready := func() metav1.Condition {
		return harness.Condition(harness.Get[v1alpha1.BridgeArtifact](ns, name).Status.CommonStatus, v1alpha1.ConditionReady)
	}
	Eventually(ready).Should(HaveField("Reason", reason))
	return ready().Message
}

func expectEchoes(provider string) {
	GinkgoHelper()
	ns.Thread("check", provider, "", "it runs")
	Expect(ns.Ready("check").LastMessage).To(Equal("it runs"))
}

var _ = Describe("Artifacts", func() {
	It("converges when everything is applied backwards, from a ConfigMap, with a digest in capitals", func() {
		file := script("backwards")
		ns.Thread("job", "p", "", "hello")
		ns.Reason("job", "ProviderNotFound")
		ns.ProviderOf("p", "a", "envFrom: [{secretRef: {name: late}}]")
		ns.Reason("job", "ArtifactNotFound")
		createArtifact("a", "sha256:"+strings.ToUpper(artifact.Digest([]byte(file))[7:]), "source: {configMap: {name: file, key: bridge}}")
		ns.Reason("job", "ArtifactSourceNotFound")
		inline("file", file)
		Expect(ns.Reason("job", "InputMissing")).To(ContainSubstring(`Secret "late"`))
		ns.Secret("late", nil)
		Expect(ns.Ready("job").LastMessage).To(Equal("hello"))
	})

	It("gives the agent a Secret's variables without what editors add, and names one in UTF-16", func() {
		ns.Secret("keys", map[string]string{"TOKEN": "\ufeffabc\r\n", "PEM": "a\nb\n", "WIDE": "a\x00b\x00"})
		ns.Provider("puppet", "envFrom: [{secretRef: {name: keys}}]")
		ns.Thread("job", "puppet", "", "sh echo ${#TOKEN} ${#PEM}")
		Expect(ns.Reason("job", "InputInvalid")).To(ContainSubstring(`key "WIDE" of Secret "keys"`))
		ns.Patch(&corev1.Secret{}, "keys", "data: {WIDE: null}")
		Expect(ns.Ready("job").LastMessage).To(Equal("3 4"))
	})

	It("fetches over HTTP, and runs nothing with a wrong digest or length", func() {
		file := script("http")
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, file) }))
		DeferCleanup(server.Close)
		right, wrong, source := artifact.Digest([]byte(file)), artifact.Digest([]byte("other")), fmt.Sprintf("source: {http: {url: %q}}", server.URL)
		createArtifact("short", right, "{byteLength: 5, "+source+"}")
		Expect(artifactMessage("short", "LengthMismatch")).To(And(ContainSubstring("5"), ContainSubstring(fmt.Sprint(len(file)))))
		createArtifact("a", wrong, source)
		Expect(artifactMessage("a", "DigestMismatch")).To(And(ContainSubstring(right), ContainSubstring(wrong)))
		ns.ProviderOf("p", "a", "")
		ns.ProviderCondition("p", v1alpha1.ConditionStalled, "ArtifactDigestMismatch")
		Expect(ns.Pods()).To(BeEmpty())
		ns.Patch(&v1alpha1.BridgeArtifact{}, "a", "spec: {digest: "+right+"}")
		expectEchoes("p")
	})

	It("pulls with a Secret, and runs the checked bytes after the tag has moved (F17)", func(ctx SpecContext) {
		open := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != "pull-token" {
				w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			open.ServeHTTP(w, r)
		}))
		DeferCleanup(server.Close)
		host, file, login := server.Listener.Addr().String(), script("private"), remote.WithAuth(&authn.Basic{Username: "u", Password: "pull-token"})
		Expect(artifact.Push(ctx, host+"/bridge:1", []byte(file), login)).To(Succeed())
		createArtifact("a", artifact.Digest([]byte(file)), fmt.Sprintf("source: {oci: {reference: %s/bridge:1}}", host))
		artifactMessage("a", "FetchFailed")
		ns.Secret("pull", map[string]string{corev1.DockerConfigJsonKey: fmt.Sprintf(`{"auths":{%q:{"username":"u","password":"pull-token"}}}`, host)})
		ns.Patch(&v1alpha1.BridgeArtifact{}, "a", "spec: {source: {oci: {pullSecretRef: {name: pull}}}}")
		artifactMessage("a", "Verified")
		Expect(artifact.Push(ctx, host+"/bridge:1", []byte("#!/bin/sh\nexit 1\n"), login)).To(Succeed())
		ns.ProviderOf("p", "a", "")
		expectEchoes("p")
		Expect(ns.Kubectl("", "get", "pods", "-o", "yaml")).NotTo(ContainSubstring("pull-token"))
	})

	It("checks the bytes again in the pod", func(ctx SpecContext) {
		file := script("tampered")
		createArtifact("a", "", inline("file", file))
		artifactMessage("a", "Verified")
		kept := cluster.OpenStore()
		DeferCleanup(kept.Close)
		Expect(kept.PutBlob(ctx, artifact.Digest([]byte(file)), strings.NewReader(script("TAMPERED")))).To(Succeed())
		ns.ProviderOf("p", "a", "")
		Expect(ns.ProviderCondition("p", v1alpha1.ConditionReady, "CrashLoopBackOff")).To(ContainSubstring(artifact.Digest([]byte(script("TAMPERED")))))
	})
})
