package svg_test

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/artifact/svg"
)

func TestSVG(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "SVG")
}

func icon(body string) string {
	return `<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" viewBox="0 0 24 24">` + body + `</svg>`
}

var plain = icon(`<linearGradient id="g"/><path fill="url( '#g')" d="M0 0h9"/><use xlink:href="#g"/><animate attributeName="opacity"/>`)

var _ = It("takes a plain drawing, as editors save it", func() {
	Expect(svg.CheckIcon("receipt-2", []byte("\ufeff<?xml version=\"1.0\"?>\r\n<!-- a note -->"+plain+"\r\n"))).To(Succeed())
	Expect(svg.CheckIcon("Receipt", []byte(plain))).To(MatchError(ContainSubstring("lower-case")))
})

var _ = DescribeTable("An icon is refused", func(document, cause string) {
	Expect(svg.CheckIcon("x", []byte(document))).To(MatchError(And(HavePrefix(`icon "x"`), ContainSubstring(cause))))
},
	Entry(nil, icon(strings.Repeat(" ", svg.MaxBytes)), "32 KiB"),
	Entry(nil, icon("\xff"), "UTF-8"),
	Entry(nil, icon("<g>"), "syntax"),
	Entry(nil, "", "root"),
	Entry(nil, plain+plain, "root"),
	Entry(nil, `<g xmlns="http://www.w3.org/2000/svg"/>`, "root"),
	Entry(nil, "<!DOCTYPE svg>"+plain, "doctype"),
	Entry(nil, `<?xml-stylesheet href="a"?>`+plain, "processing"),
	Entry(nil, `<svg/>`, "namespace"),
	Entry(nil, icon(`<p xmlns="http://www.w3.org/1999/xhtml"/>`), "namespace"),
	Entry(nil, icon(`<path ONload="x"/>`), "handler"),
	Entry(nil, icon(`<use href="other.svg#a"/>`), "outside"),
	Entry(nil, icon(`<use xlink:href="data:x"/>`), "outside"),
	Entry(nil, icon(`<path fill="u\72l(x)"/>`), "backslash"),
	Entry(nil, icon(`<path fill="url(#a) URL( 'x')"/>`), "outside"),
	Entry(nil, icon(`<path style="mask: src(x)"/>`), "outside"),
	Entry(nil, icon(`<path mask="image(x)"/>`), "outside"),
	Entry(nil, icon(`<path mask="image-set('#a' 1x, 'x' 2x)"/>`), "outside"),
	Entry(nil, icon(`<set attributeName="onclick"/>`), "animates"),
	Entry(nil, icon(`<animate attributeName="xlink:href"/>`), "animates"),
	Entry(nil, icon(`<g xml:base="x"/>`), "base"),
)

var _ = It("refuses each element that runs, loads or links, in any case", func() {
	for _, name := range strings.Fields("script handler listener foreignObject iframe image video audio a style SCRIPT") {
		Expect(svg.CheckIcon("x", []byte(icon("<"+name+"/>")))).To(MatchError(ContainSubstring(name + " is not allowed")))
	}
})

func FuzzCheckIcon(f *testing.F) {
	f.Add(plain)
	f.Add(icon(`<script>x</script><a href="x" onload="y"/>`))
	inert := regexp.MustCompile(`(?s)<!--.*?-->|<!\[CDATA\[.*?\]\]>|^\x{feff}?<\?xml.*?\?>`)
	active := regexp.MustCompile(`(?i)<(script|style|image|foreignObject)[\s/>]`)
	f.Fuzz(func(t *testing.T, document string) {
		if svg.CheckIcon("x", []byte(document)) == nil && active.MatchString(inert.ReplaceAllString(document, "")) {
			t.Fatalf("passed %q", document)
		}
	})
}
