package bridgetest

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2" //nolint:staticcheck // It is a suite.
	. "github.com/onsi/gomega"    //nolint:staticcheck // It is a suite.
	"k8s.io/client-go/util/cert"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/test/agents/roster"
	"bobbin.dev/bobbin/test/expect"
)

// vendorAccounts answers for a subscription of which 42% is used, in both vendors' forms.
func vendorAccounts(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch {
	case strings.HasSuffix(r.URL.Path, "/oauth/usage"):
		fmt.Fprint(w, `{"five_hour": {"utilization": 42, "resets_at": "2037-01-01T00:00:00Z"}, "seven_day": null}`)
	case strings.HasSuffix(r.URL.Path, "/usage"):
		fmt.Fprint(w, `{"plan_type": "pro", "rate_limit": {"allowed": true, "limit_reached": false,
			"primary_window": {"used_percent": 42, "limit_window_seconds": 18000, "reset_after_seconds": 60, "reset_at": 2114380800}}}`)
	default:
		http.NotFound(w, r)
	}
}

// startVendorProxy is an HTTPS proxy that forwards nothing: it answers for the vendors' hosts itself.
func startVendorProxy() (url, caPEM string) {
	chain, key, err := cert.GenerateSelfSignedCertKey("api.anthropic.com", nil, []string{"chatgpt.com"})
	Expect(err).NotTo(HaveOccurred())
	pair := expect.Must(tls.X509KeyPair(chain, key))
	vendor := httptest.NewUnstartedServer(http.HandlerFunc(vendorAccounts))
	vendor.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	vendor.StartTLS()
	DeferCleanup(vendor.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		tunnel(w, vendor.Listener.Addr().String())
	}))
	DeferCleanup(proxy.Close)
	authority := expect.Must(x509.ParseCertificate(pair.Certificate[1]))
	return proxy.URL, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.Raw}))
}

func tunnel(w http.ResponseWriter, address string) {
	server, err := net.Dial("tcp", address)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(client, server) }()
	_, _ = io.Copy(server, client)
}

// logins are made-up subscriptions, as each agent stores one.
func logins() map[string]string {
	claims := `{"email": "a@example.com", "exp": 4070908800, "https://api.openai.com/auth": {"chatgpt_plan_type": "pro", "chatgpt_account_id": "a"}}`
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
	return map[string]string{
		".claude/.credentials.json": `{"claudeAiOauth": {"accessToken": "dummy", "refreshToken": "dummy", "expiresAt": 4070908800000,
			"scopes": ["user:inference", "user:profile"], "subscriptionType": "pro"}}`,
		".codex/auth.json": fmt.Sprintf(`{"auth_mode": "chatgpt", "last_refresh": %q,
			"tokens": {"id_token": %q, "access_token": %[2]q, "refresh_token": "dummy", "account_id": "a"}}`, time.Now().UTC().Format(time.RFC3339), token),
	}
}

func (s *suite) askAllowance(env map[string]string) (result protocol.UsageResult) {
	params := protocol.MaintenanceParams{ProviderID: s.Agent.Name, ProviderOptions: s.Options.ProviderOptions, EnvVars: env}
	Expect(s.Request(protocol.MethodProviderUsage, params, &result)).To(Succeed())
	return result
}

func (s *suite) allowance() {
	Expect(s.askAllowance(s.Options.EnvVars).Supported).To(BeFalse(), "a key has none")

	home := GinkgoT().TempDir()
	proxy, ca := startVendorProxy()
	roster.WriteFiles(home, logins())
	roster.WriteFiles(home, map[string]string{"ca.pem": ca})
	usage := s.askAllowance(map[string]string{
		"HOME": home, "HTTPS_PROXY": proxy, "HTTP_PROXY": proxy, "NODE_EXTRA_CA_CERTS": home + "/ca.pem", "SSL_CERT_FILE": home + "/ca.pem",
	}).Usage
	Expect(usage).To(HaveValue(Equal(protocol.AccountUsage{
		Status: protocol.AccountUsageOK, PlanLabel: "pro",
		Windows: []protocol.UsageWindow{{Label: "5 hours", UsedPercent: 42, ResetsAt: "2037-01-01T00:00:00Z"}},
	})))
}
