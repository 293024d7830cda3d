package giturl_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/bridgepod/giturl"
)

func TestGitURL(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Git URLs")
}

var _ = DescribeTable("A URL is under a prefix", func(url, prefix string, under bool) {
	Expect(giturl.Under(url, prefix)).To(Equal(under))
},
	Entry(nil, "https://git.example.com/shop.git", "https://git.example.com/shop", true),
	Entry(nil, "https://git.example.com/shop", "https://git.example.com/shop.git/", true),
	Entry(nil, "HTTPS://Git.Example.com:443/Shop/Web.git", "https://git.example.com/shop", true),
	Entry(nil, "git@git.example.com:shop/web.git", "ssh://git@git.example.com/shop", true),
	Entry(nil, "/srv/git/web.git", "/srv/git", true),
	Entry(nil, "https://git.example.com/shop-two/web.git", "https://git.example.com/shop", false),
	Entry(nil, "https://git.example.com.evil.example/shop", "https://git.example.com", false),
	Entry(nil, "http://git.example.com/shop", "https://git.example.com/shop", false),
	Entry(nil, "https://git.example.com/shop/../other.git", "https://git.example.com/shop", false),
	Entry(nil, "https://git.example.com/shop/%2e%2e/other.git", "https://git.example.com/shop", false),
	Entry(nil, "https://git.example.com/shop/x%2f..%2f..%2fother", "https://git.example.com/shop", false),
	Entry(nil, "/srv/git/web.git?/../../../other", "/srv/git", false),
	Entry(nil, "https://git.example.com/shop", "/", false),
)

var _ = DescribeTable("A URL is respelled to begin with its prefix", func(url, prefix, spelled string) {
	Expect(giturl.Respell(url, prefix)).To(Equal(spelled))
},
	Entry(nil, "https://GIT.example.com:443/Shop/Web.git/", "https://git.example.com/shop", "https://git.example.com/shop/Web.git"),
	Entry(nil, "https://git.example.com/SHOP.git", "https://git.example.com/shop", "https://git.example.com/shop.git"),
	Entry(nil, "https://git.example.com/shop", "https://git.example.com/", "https://git.example.com/shop"),
)

var _ = It("finds the longest prefix, and else the nearest", func() {
	prefixes := []string{"https://other.example.com/shop/web", "https://git.example.com/shop", "https://git.example.com/shop/web.git"}
	Expect(giturl.Best("https://git.example.com/shop/web", prefixes)).To(Equal(2))
	Expect(giturl.Best("http://git.example.com/shop/app", prefixes)).To(Equal(-1))
	Expect(giturl.Nearest("http://git.example.com/shop/app", prefixes)).To(Equal(1))
	Expect(giturl.AsHTTPS("git@git.example.com:shop/web.git")).To(Equal("https://git.example.com/shop/web.git"))
})
