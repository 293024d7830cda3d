package artifact

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "bobbin.dev/bobbin/test/expect"
)

// DNS and the dialer are fakes here. The dialer connects only to this test's
// own server, so nothing can leave even if the guard is broken.
var _ = Describe("The address guard", func() {
	var cache *Cache
	var server string
	var strayDials, proxied atomic.Int32
	BeforeEach(func() {
		strayDials.Store(0)
		proxied.Store(0)
		server = serve(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.IsAbs():
				proxied.Add(1)
				_, _ = w.Write(file)
			case strings.HasPrefix(r.URL.Path, "/v2/"):
				w.Header().Set("WWW-Authenticate", `Bearer realm="https://inside.test/token"`)
				w.WriteHeader(http.StatusUnauthorized)
			default:
				http.Redirect(w, r, "http://inside.test/", http.StatusFound)
			}
		})
		cache = Must(NewCache(GinkgoT().TempDir()))
		cache.network = network{
			proxy: http.ProxyURL(nil),
			lookup: func(_ context.Context, _, host string) ([]netip.Addr, error) {
				if host != "inside.test" {
					return nil, &net.DNSError{Name: host, IsNotFound: true}
				}
				return []netip.Addr{netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("::ffff:169.254.0.1")}, nil
			},
			dial: func(ctx context.Context, network, address string) (net.Conn, error) {
				if address != server {
					strayDials.Add(1)
					return nil, errors.New("not the test's server")
				}
				return new(net.Dialer).DialContext(ctx, network, address)
			},
		}
	})
	expectRefused := func(source Source) {
		GinkgoHelper()
		Expect(failure(cache.Ensure(ctx, want, source))).To(And(MatchError(ErrRefused), Satisfy(IsPermanent)))
		Expect(strayDials.Load() + proxied.Load()).To(BeZero())
	}

	DescribeTable("refuses", func(source func() Source) { expectRefused(source()) },
		Entry("an address", func() Source { return HTTP("ns", "http://169.254.0.1/") }),
		Entry("a name that resolves to one", func() Source { return HTTP("ns", "https://inside.test/") }),
		Entry("a redirect", func() Source { return HTTP("ns", "http://"+server) }),
		Entry("a registry", func() Source { return OCI("ns", "inside.test/bridge:1", nil) }),
		Entry("a token endpoint", func() Source { return OCI("ns", server+"/bridge:1", nil) }),
	)

	It("checks the target of a proxied request", func() {
		cache.network.proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: server})
		for _, host := range []string{"169.254.0.1", "inside.test", "0xa9fe0001"} {
			expectRefused(HTTP("ns", "http://"+host))
		}
		Expect(cache.Ensure(ctx, want, HTTP("ns", "http://only-the-proxy-knows.test/"))).To(Equal(size))
	})
})

var _ = DescribeTable("refusedAddress",
	func(address string, refused bool) {
		Expect(refusedAddress(netip.MustParseAddr(address))).To(Equal(refused))
	},
	Entry(nil, "fe80::1%eth0", true),
	Entry(nil, "fd00:ec2::254", true),
	Entry(nil, "64:ff9b::169.254.0.1", true),
	Entry(nil, "100.100.100.200", true),
	Entry(nil, "127.0.0.1", false),
	Entry(nil, "10.0.0.1", false),
)
