package textfile_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/artifact/textfile"
)

func TestTextFile(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Text file")
}

var _ = DescribeTable("A file reads the same", func(content string) {
	Expect(textfile.Decode([]byte(content))).To(Equal("é\n\nb\n"))
},
	Entry("when it is clean", "é\n\nb\n"),
	Entry("with a mark and CRLF", "\ufeffé\r\n\r\nb\r\n"),
	Entry("with mixed line ends", "é\r\r\nb\n"),
	Entry("in UTF-16LE", "\xff\xfe\xe9\x00\r\x00\n\x00\n\x00b\x00\n\x00"),
	Entry("in UTF-16BE", "\xfe\xff\x00\xe9\x00\n\x00\n\x00b\x00\n"),
)

var _ = DescribeTable("A file is refused", func(content string) {
	Expect(textfile.Decode([]byte(content))).Error().To(MatchError(textfile.ErrNotText))
},
	Entry("in Windows-1252", "caf\xe9"),
	Entry("in Windows-1252 behind a UTF-8 mark", "\ufeffcaf\xe9"),
	Entry("in UTF-16 with no mark", "a\x00b\x00"),
	Entry("in UTF-32", "\xff\xfe\x00\x00a\x00\x00\x00"),
)
