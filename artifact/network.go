package artifact

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

const dialTimeout = 10 * time.Second

var (
	// Cloud metadata services outside the link-local ranges.
	metadataRanges = []netip.Prefix{
		netip.MustParsePrefix("fd00:ec2::/32"),      // AWS
		netip.MustParsePrefix("fd20:ce::254/128"),   // Google Cloud
		netip.MustParsePrefix("168.63.129.16/32"),   // Azure
		netip.MustParsePrefix("100.100.100.200/32"), // Alibaba Cloud
		netip.MustParsePrefix("192.0.0.192/32"),     // Oracle Cloud
	}
	nat64Range = netip.MustParsePrefix("64:ff9b::/96")
	// Names that a proxy could resolve to such an address when we cannot:
	// metadata hosts, and addresses spelled as odd numbers.
	suspectName = regexp.MustCompile(`^(metadata(\.google\.internal|\.goog)?|instance-data(\..*)?|(.*\.)?(\d+|0x[0-9a-f]*))\.?$`)
)

type refusedError struct{ host string }

func (e *refusedError) Error() string {
	return "refused " + e.host + ": link-local and cloud metadata addresses are not allowed"
}

func (e *refusedError) Unwrap() error { return ErrRefused }

func refusedAddress(addr netip.Addr) bool {
	addr = addr.WithZone("").Unmap()
	if nat64Range.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return addr.IsLinkLocalUnicast() || addr.IsMulticast() ||
		slices.ContainsFunc(metadataRanges, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// network resolves and dials for every request of a fetch. Tests replace its functions.
type network struct {
	lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial   func(ctx context.Context, network, address string) (net.Conn, error)
	proxy  func(*http.Request) (*url.URL, error)
}

func systemNetwork() network {
	return network{net.DefaultResolver.LookupNetIP, (&net.Dialer{Timeout: dialTimeout}).DialContext, http.ProxyFromEnvironment}
}

func (n network) transport() *http.Transport {
	return &http.Transport{
		Proxy:               n.checkedProxy,
		DialContext:         n.checkedDial,
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: dialTimeout,
		// The digest is of the file as it is stored, even a compressed one.
		DisableCompression: true,
	}
}

func (n network) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	addr, err := netip.ParseAddr(host)
	addrs := []netip.Addr{addr}
	if err != nil {
		addrs, err = n.lookup(ctx, "ip", host)
		if err != nil {
			return nil, err
		}
	}
	if i := slices.IndexFunc(addrs, refusedAddress); i >= 0 {
		return nil, &refusedError{addrs[i].Unmap().String()}
	}
	return addrs, nil
}

// checkedDial dials the very addresses that it has checked, so a second answer
// from DNS cannot change them.
func (n network) checkedDial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("reading the address to connect to: %w", err)
	}
	addrs, err := n.resolve(ctx, host)
	for _, addr := range addrs {
		conn, err = n.dial(ctx, network, net.JoinHostPort(addr.Unmap().String(), port))
		if err == nil {
			break
		}
	}
	return conn, err
}

// checkedProxy checks the target of a proxied request, which is never dialed
// here. An ordinary name that only the proxy can resolve is left to the proxy.
func (n network) checkedProxy(req *http.Request) (*url.URL, error) {
	proxy, err := n.proxy(req)
	if proxy == nil || err != nil {
		return nil, err
	}
	host := strings.ToLower(req.URL.Hostname())
	if _, err := n.resolve(req.Context(), host); errors.Is(err, ErrRefused) {
		return nil, err
	} else if err != nil && suspectName.MatchString(host) {
		return nil, &refusedError{host}
	}
	return proxy, nil
}
