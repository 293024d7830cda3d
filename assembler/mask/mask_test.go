package mask_test

import (
	"flag"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"bobbin.dev/bobbin/assembler/mask"
)

var masker = mask.New([]string{
	" token-one\n", "token-one-longer", "one-overlap", "short", `quo"te\slash/`, "12345678", "BEGIN KEY\r\nab\r\ns3c0nd line!\r\n", "bad\xffbytes",
})

var _ = DescribeTable("String", func(text, want string) { Expect(masker.String(text)).To(Equal(want)) },
	Entry("trims the value", "a token-one.", "a [masked]."),
	Entry("leaves short values", "short", "short"),
	Entry("takes the longest", "token-one-longer", "[masked]"),
	Entry("covers overlapping values", "token-one-overlap!", "[masked]!"),
	Entry("finds a value escaped as JSON", `{"k":"quo\"te\\slash/"}`, `{"k":"[masked]"}`),
	Entry("takes either line end", "BEGIN KEY\nab\ns3c0nd line! BEGIN KEY\r\nab\r\ns3c0nd line!", "[masked] [masked]"),
	Entry("finds lines in a diff", "+BEGIN KEY\n+ab\n+s3c0nd line!\n", "+[masked]\n"),
	Entry("finds one line", "3: s3c0nd line!", "3: [masked]"),
	Entry("finds a value as decoding changes it", "bad\uFFFDbytes", "[masked]"),
)

var _ = DescribeTable("JSON", func(in, want string) { Expect(string(masker.JSON(jsontext.Value(in)))).To(Equal(want)) },
	Entry("leaves the rest alone", `{"a": 1.50}`, `{"a": 1.50}`),
	Entry("decodes escapes", `["t\u006fken-one",1.50]`, `["[masked]",1.50]`),
	Entry("finds escaped values", `["quo\"te\\slash/"]`, `["[masked]"]`),
	Entry("finds twice escaped values", `["quo\\\"te\\\\slash/"]`, `["[masked]"]`),
	Entry("keeps names distinct", `{"token-one":1,"one-overlap":2}`, `{"[masked]":1,"[masked]#1":2}`),
	Entry("keeps numbers numbers", `{"pin":12345678}`, `{"pin":0}`),
	Entry("leaks nothing from broken JSON", `{"token-one`, `"{\"[masked]"`),
)

var _ = Describe("A stream", func() {
	It("holds back only four or more leading bytes, and loses none", func() {
		var s mask.Stream
		Expect(masker.Write(&s, "a tok")).To(Equal("a tok"))
		Expect(masker.Write(&s, "en")).To(BeEmpty())
		Expect(masker.Write(&s, "s toke")).To(Equal("ens "))
		Expect(masker.Release(&s)).To(Equal("toke"))
		Expect(masker.Release(&s)).To(BeEmpty())
	})

	It("passes through a nil Masker", func() {
		none := mask.New([]string{"short"})
		Expect(none.Write(&mask.Stream{}, "short") + none.String("short") + string(none.JSON([]byte("1")))).To(Equal("shortshort1"))
	})

	It("hides all but a value's first three bytes, however it is cut and saved", func() {
		if flag.Lookup("rapid.seed").Value.String() == "0" {
			Expect(flag.Set("rapid.seed", "1")).To(Succeed())
		}
		Expect(flag.Set("rapid.nofailfile", "true")).To(Succeed())
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			values := rapid.SliceOfN(rapid.StringMatching(`[xy]{8,11}`), 1, 3).Draw(t, "values")
			part := rapid.OneOf(rapid.SampledFrom(values), rapid.StringMatching(`[xy.]{1,6}`))
			text := strings.Join(rapid.SliceOfN(part, 1, 8).Draw(t, "text"), "")
			m := mask.New(values)
			var s mask.Stream
			shown := ""
			for rest := text; rest != ""; {
				n := rapid.IntRange(1, min(len(rest), 12)).Draw(t, "n")
				shown = shown + m.Write(&s, rest[:n])
				rest = rest[n:]
				saved, _ := json.Marshal(s)
				s = mask.Stream{}
				NewWithT(t).Expect(json.Unmarshal(saved, &s)).To(Succeed())
			}
			shown += m.Release(&s)
			// What the whole text shows must show, with at most three more bytes before a marker.
			pattern := strings.NewReplacer(".", `\.`, mask.Marker, `([xy]{0,3}\[masked\])+`).Replace(m.String(text))
			NewWithT(t).Expect(shown).To(MatchRegexp("^" + pattern + "$"))
			for _, v := range values {
				NewWithT(t).Expect(shown).NotTo(ContainSubstring(v))
			}
		})
	})
})
