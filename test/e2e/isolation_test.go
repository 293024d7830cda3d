//go:build e2e

package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/controllers/certs"
	"bobbin.dev/bobbin/controllers/provider/podspec"
	"bobbin.dev/bobbin/test/harness"
)

// forwardToManager gives a loopback address of the manager's endpoint for pods.
func forwardToManager(ctx context.Context) string {
	GinkgoHelper()
	forward, err := gexec.Start(bobbin.Kubectl(ctx, "port-forward", "--address=127.0.0.1", "--namespace", system, "service/bobbin", ":8443"), nil, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { forward.Kill().Wait() })
	Eventually(forward).Should(gbytes.Say(`127\.0\.0\.1:\d+ `))
	return regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(string(forward.Out.Contents()))
}

// statusAs asks the manager for a path as a pod would, trusting what the pod trusts.
func statusAs(pod *corev1.Pod, token, url string) int {
	GinkgoHelper()
	roots := x509.NewCertPool()
	Expect(roots.AppendCertsFromPEM([]byte(pod.Annotations[podspec.AnnotationRoots]))).To(BeTrue())
	request, err := http.NewRequest(http.MethodHead, url, nil)
	Expect(err).NotTo(HaveOccurred())
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := (&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: certs.ServerName}}).RoundTrip(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	return response.StatusCode
}

var _ = Describe("A tampered artifact", func() {
	It("never runs", func() {
		t := newTeam()
		reviewed := bobbin.pushBridge("script", []byte("#!/bin/sh\necho reviewed\n"))
		bobbin.pushBridge("script", []byte("#!/bin/sh\necho tampered\n"))
		t.Create(reviewed.Object(t.Name))
		t.ProviderOf("script", "script", "image: "+bobbin.shellImage)
		t.Thread("work", "script", "", "hello")

		t.ProviderCondition("script", v1alpha1.ConditionStalled, "ArtifactDigestMismatch")
		t.Reason("work", "ArtifactDigestMismatch")
		Expect(harness.Get[v1alpha1.BridgeArtifact](t.Namespace, "script").Status.Verified).To(BeNil())
		Expect(t.Pods()).To(BeEmpty())
	})
})

var _ = Describe("A bridge container", Ordered, ContinueOnFailure, func() {
	var t team
	BeforeAll(func() {
		t = newTeam()
		t.Secret("model", map[string]string{"key": "the-models-own-key"})
		t.puppet("credentials: [{name: model, url: 'http://127.0.0.1:9', secretKeyRef: {name: model, key: key}, urlVar: MODEL_URL, keyVar: MODEL_KEY}]")
		t.firstParty("echo", "{pool: {minPods: 0}, image: '"+bobbin.shellImage+"'}")
		t.Thread("mine", "puppet", "", "hello")
		t.Thread("theirs", "puppet", "", gate)
		t.Ready("mine")
	})

	It("cannot change its artifact or the shim", func() {
		said := t.prompt("mine", "write", "sh cd /bobbin/bin; rm bridge; chmod +w bridgepod; touch new").LastMessage
		Expect(regexp.MustCompile("Read-only file system").FindAllString(said, -1)).To(HaveLen(3), said)
	})

	It("has no token, journal or credential, and sees no process of the sidecar", func() {
		Expect(t.podOf("mine").Spec.InitContainers[1].VolumeMounts).To(ContainElements(
			HaveField("MountPath", "/bobbin/identity"), HaveField("MountPath", "/bobbin/journal"), HaveField("MountPath", "/bobbin/credentials")))
		Expect(t.prompt("mine", "files", "sh echo /bobbin/* /var/run/secrets/*").LastMessage).To(Equal("/bobbin/bin /bobbin/socket /bobbin/volume /var/run/secrets/*"))
		Expect(t.prompt("mine", "processes", "sh ps -o args").LastMessage).To(And(ContainSubstring("bridgepod shim"), Not(ContainSubstring("sidecar"))))
		Expect(t.prompt("mine", "key", "sh echo $MODEL_KEY").LastMessage).To(Equal("bobbin-proxy-adds-the-key"))
	})

	It("cannot add to the timeline of another pod's thread", func() {
		theirs := t.atGate("theirs")
		// The line goes out on the bridge's stdout, and so reaches the manager under this pod's token.
		speakFor := func(thread, text string) string {
			return fmt.Sprintf(`sh echo '{"jsonrpc":"2.0","method":"thread/delta","params":{"threadId":%q,"deltas":[`+
				`{"kind":"item.textClose","key":{"channel":"extra"},"channel":"agentMessage","text":"'$((6*7))%s'"}]}}' >/proc/$PPID/fd/1`, t.Status(thread).ThreadID, text)
		}
		t.prompt("mine", "speak", speakFor("theirs", "-foreign")+"\n"+speakFor("mine", "-own"))
		t.open(theirs)
		t.Ready("theirs")

		Expect(t.events("mine")).To(ContainSubstring(`"text":"42-own"`))
		Expect(t.events("theirs")).NotTo(ContainSubstring("42-foreign"))
	})

	It("has a sidecar whose token opens only its own pod's doors", func(ctx context.Context) {
		pod := t.podOf("mine")
		manager := "https://" + forwardToManager(ctx)
		token := func(flags ...string) string {
			return bobbin.kubectl(append([]string{"create", "token", "default", "--namespace", t.Name}, flags...)...)
		}
		bound := []string{"--bound-object-kind=Pod", "--bound-object-name=" + pod.Name}
		audience := "--audience=" + stream.Audience
		own := manager + stream.ArtifactPath + bobbin.Artifacts["puppet"].Digest
		other := manager + stream.ArtifactPath + harness.Get[v1alpha1.BridgeArtifact](t.Namespace, "echo").Status.Verified.Digest

		Expect(statusAs(pod, token(append(bound, audience)...), own)).To(Equal(http.StatusOK))
		Expect(statusAs(pod, token(append(bound, audience)...), other)).To(Equal(http.StatusNotFound))
		Expect(statusAs(pod, token(bound...), own)).To(Equal(http.StatusUnauthorized))
		Expect(statusAs(pod, token(audience), own)).To(Equal(http.StatusUnauthorized))
	})
})
