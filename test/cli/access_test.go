package cli

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/cli"
	"bobbin.dev/bobbin/hack/devcluster"
	"bobbin.dev/bobbin/test/harness"
	"bobbin.dev/bobbin/timeline"
	"bobbin.dev/bobbin/timeline/api"
)

func published() map[string]string {
	GinkgoHelper()
	configMap := &corev1.ConfigMap{}
	Expect(cluster.Client.Get(context.Background(), client.ObjectKey{Namespace: devcluster.SystemNamespace, Name: api.ConfigMapName}, configMap)).To(Succeed())
	return configMap.Data
}

func token(in *harness.Namespace, account string, flags ...string) (token string) {
	GinkgoHelper()
	Eventually(func() (err error) {
		token, err = in.TryKubectl("", append([]string{"create", "token", account}, flags...)...)
		return err
	}).Should(Succeed())
	return strings.TrimSpace(token)
}

func readerToken(in *harness.Namespace) string {
	return token(in, v1alpha1.ReaderServiceAccount, "--audience", api.Audience)
}

// get asks the API about the spec's namespace, as a client of its own would.
func get(token, path string) (status int, body string) {
	GinkgoHelper()
	roots, found := x509.NewCertPool(), published()
	roots.AppendCertsFromPEM([]byte(found[api.KeyRoots]))
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: found[api.KeyServerName]}, DisableKeepAlives: true}
	request, err := http.NewRequest(http.MethodGet, found[api.KeyURL]+"/v1/namespaces/"+ns.Name+"/threads"+path, nil)
	Expect(err).NotTo(HaveOccurred())
	request.Header.Set(api.HeaderToken, token)
	response, err := transport.RoundTrip(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return response.StatusCode, string(content)
}

func statusOf(token, path string) int {
	status, _ := get(token, path)
	return status
}

var _ = Describe("The timeline API", func() {
	var id string
	BeforeEach(func() {
		ns.Provider("puppet", "")
		ns.Thread("job", "puppet", "", "count 3 20\nconfidential")
		id = ns.Ready("job").ThreadID
	})

	It("refuses a user without the permission, or from another namespace", func() {
		ns.As("reader", "bobbin-timeline-reader")
		ns.As("viewer", "bobbin-viewer")
		other := cluster.Namespace()
		other.ProviderOf("none", "none", "")
		other.As("neighbour", "bobbin-thread-editor")
		Expect(bobbin("logs", "job", "--as", "reader")).To(ContainSubstring("confidential"))
		for _, user := range []string{"viewer", "neighbour"} {
			Expect(refused(cli.ExitForbidden, "logs", "job", "--as", user)).To(ContainSubstring("bobbin-timeline-reader"))
		}
		refused(cli.ExitForbidden, "send", "job", "more", "--as", "reader")
		foreign := readerToken(other)
		refused(cli.ExitNotFound, "logs", id, "--as", "neighbour", "-n", other.Name)
		for _, path := range []string{"", "/job", "/job/events", "/job/rows", "/job/capture"} {
			Expect(statusOf(foreign, path)).To(Equal(http.StatusForbidden))
			Expect(statusOf("", path)).To(Equal(http.StatusUnauthorized))
		}
		own := readerToken(ns)
		for _, wrong := range []string{token(ns, v1alpha1.ReaderServiceAccount), token(ns, "default", "--audience", api.Audience), own[:len(own)-8] + "AAAAAAAA"} {
			Expect(statusOf(wrong, "/job/events")).To(Equal(http.StatusUnauthorized))
		}
		Expect(statusOf(own, "/job/events")).To(Equal(http.StatusOK))
		Expect(statusOf(own, "/job/events?after=-1")).To(Equal(http.StatusBadRequest))
	})

	It("serves rows, and resumes them whole", func() {
		type batch struct {
			Sequence int64          `json:"sequence"`
			Rows     []timeline.Row `json:"rows"`
		}
		own := readerToken(ns)
		events := ns.Timeline("job")
		_, body := get(own, "/job/rows")
		Expect(decode[batch](body)).To(And(HaveField("Sequence", int64(len(events))), HaveField("Rows", ContainElement(HaveField("Kind", timeline.KindPrompt)))))
		for _, e := range events {
			if e.Delta != "" {
				_, body = get(own, "/job/rows?"+api.Query{After: e.Sequence}.Encode())
				Expect(decode[batch](body).Rows).To(And(ContainElement(HaveField("Text", "1 2 3 ")), Not(ContainElement(HaveField("Kind", timeline.KindPrompt)))))
			}
		}
	})

	It("shows a new namespace nothing of an earlier one of its name", func() {
		ns.Kubectl("", "delete", "thread,provider,serviceaccount", "--all")
		// The namespace controller would take many seconds over the rest.
		ns.Kubectl("", "delete", "namespace", ns.Name, "--wait=false")
		_, _ = ns.TryKubectl("", "delete", "serviceaccount", v1alpha1.ReaderServiceAccount)
		ns.Kubectl(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"`+ns.Name+`"}}`, "replace", "--raw", "/api/v1/namespaces/"+ns.Name+"/finalize", "-f", "-")
		Eventually(func() error {
			_, err := ns.TryKubectl("", "create", "namespace", ns.Name)
			return err
		}).Should(Succeed())
		Eventually(func() (string, error) {
			return ns.TryKubectl("", "create", "serviceaccount", v1alpha1.ReaderServiceAccount)
		}).ShouldNot(BeEmpty())
		refused(cli.ExitNotFound, "logs", "job")
		refused(cli.ExitNotFound, "logs", id)
		Expect(bobbin("audit", "-o", "json")).To(MatchJSON("[]"))
	})

	It("is sent no credential of the kubeconfig at a direct URL, and nothing at one that is not trusted", func() {
		requests := make(chan *http.Request, 100)
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests <- r
			http.Error(w, "\x1b[2Jno", http.StatusNotFound)
		}))
		server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
		server.StartTLS()
		defer server.Close()
		Expect(refused(cli.ExitError, "logs", "job", "--bobbin-api", server.URL)).To(ContainSubstring("certificate"))
		Expect(refused(cli.ExitError, "logs", "job", "--bobbin-api", "http"+strings.TrimPrefix(server.URL, "https"))).To(ContainSubstring("https URL"))
		Expect(requests).NotTo(Receive())

		cmd := command("logs", "job", "--bobbin-api", server.URL)
		cmd.Env = append(cmd.Env, "SSL_CERT_FILE="+tempFile("ca.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))))
		session := launch(cmd).Wait()
		Expect(session).To(gexec.Exit(cli.ExitNotFound))
		Expect(string(session.Err.Contents())).To(Equal("error: ␛[2Jno\n"))
		request := <-requests
		Expect(request.TLS.PeerCertificates).To(BeEmpty())
		Expect(request.Header).To(And(HaveKey(api.HeaderToken), Not(HaveKey("Authorization"))))
	})

	It("is looked for in the namespace that the admission policy or a flag names", func() {
		Expect(refused(cli.ExitNotFound, "logs", "job", "--bobbin-namespace", "elsewhere")).To(ContainSubstring("namespace elsewhere"))
		const policy = "validatingadmissionpolicy/bobbin-interactions"
		ns.Kubectl("", "patch", policy, "--type=json", "-p",
			`[{"op":"add","path":"/spec/validations/0","value":{"expression":"'system:serviceaccount:`+ns.Name+`:bobbin-manager' != ''"}}]`)
		DeferCleanup(func() {
			ns.Kubectl("", "patch", policy, "--type=json", "-p", `[{"op":"remove","path":"/spec/validations/0"}]`)
		})
		refused(cli.ExitNotFound, "logs", "job")
		moved := &corev1.ConfigMap{Data: published()}
		moved.Name = api.ConfigMapName
		ns.Create(moved)
		Expect(bobbin("logs", "job")).To(ContainSubstring("confidential"))
	})
})
