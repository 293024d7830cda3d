// Package uplink makes a pod's authenticated requests to the manager.
package uplink

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"bobbin.dev/bobbin/bridgepod/layout"
	"bobbin.dev/bobbin/bridgepod/secret"
)

// Transport gives each request a connection of its own, with the CA and the token as they are now.
// It uses no HTTP proxy.
type Transport struct {
	Manager layout.Manager
	// Wrap, if set, decorates the connection below TLS.
	Wrap func(net.Conn) net.Conn
}

// URL is the address of one of the manager's endpoints.
func (t Transport) URL(path string) string {
	return strings.TrimSuffix(t.Manager.URL, "/") + path
}

// Client follows no redirect, so the token goes to the manager alone.
func (t Transport) Client() *http.Client {
	return &http.Client{
		Transport:     t,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// RoundTrip implements http.RoundTripper.
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" {
		return nil, fmt.Errorf("the manager's URL %q is not https", t.Manager.URL)
	}
	authority, err := os.ReadFile(t.Manager.CAFile)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(authority) {
		return nil, fmt.Errorf("%s holds no certificate", t.Manager.CAFile)
	}
	token, err := secret.ReadFile(t.Manager.TokenFile)
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+token)
	transport := &http.Transport{
		DialContext:           t.dial,
		TLSClientConfig:       &tls.Config{MinVersion: tls.VersionTLS13, RootCAs: roots, ServerName: t.Manager.ServerName},
		TLSHandshakeTimeout:   10 * time.Second,
		ResponseHeaderTimeout: 2 * time.Minute,
		DisableKeepAlives:     true,
		DisableCompression:    true,
	}
	return transport.RoundTrip(request)
}

func (t Transport) dial(ctx context.Context, network, address string) (net.Conn, error) {
	// A Service may drop packets while its endpoints change, and a fresh attempt then does better.
	conn, err := (&net.Dialer{Timeout: 5 * time.Second}).DialContext(ctx, network, address)
	if err == nil && t.Wrap != nil {
		conn = t.Wrap(conn)
	}
	return conn, err
}

// Refusal describes a response that is not a success.
func Refusal(response *http.Response) error {
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 512))
	return fmt.Errorf("the manager answered %s: %s", response.Status, strings.TrimSpace(string(reason)))
}
