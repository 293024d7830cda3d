package certs

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

func TestCerts(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Certificates")
}

var _ = It("serves a certificate only after clients have trusted it for a term, and replaces a broken one", func() {
	secret, now := &corev1.Secret{}, time.Now()
	Expect(rotate(secret, now)).To(Succeed())
	first := secret.DeepCopy()
	Expect(first.Data).To(And(HaveLen(4), HaveEach(Not(BeEmpty()))))
	Expect(rotate(secret, now.Add(term/2))).To(Succeed())
	Expect(secret).To(Equal(first))

	Expect(rotate(secret, now.Add(term))).To(Succeed())
	Expect(secret.Data[corev1.TLSCertKey]).To(Equal(first.Data[nextCert]))
	Expect(secret.Data[nextCert]).NotTo(Equal(first.Data[nextCert]))

	trusted := secret.Data[nextCert]
	secret.Data[corev1.TLSPrivateKeyKey] = []byte("broken")
	Expect(rotate(secret, now)).To(Succeed())
	Expect(secret.Data[corev1.TLSCertKey]).To(Equal(trusted))
})
