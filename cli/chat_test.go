package cli

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
)

var _ = Describe("A chat", func() {
	read := func(interactive bool, input string) (lines []typed) {
		c := &chat{cmd: &cobra.Command{}, interactive: interactive, lines: make(chan typed)}
		c.cmd.SetIn(strings.NewReader(input))
		go c.read(context.Background())
		for line := range c.lines {
			lines = append(lines, line)
		}
		return lines
	}

	It("refuses a line that the terminal has cut, and takes the same from a pipe", func() {
		long := strings.Repeat("x", terminalLine)
		lines := read(true, "first \\\n"+long+"\n"+long[1:]+"\n")
		Expect(lines).To(HaveLen(2))
		Expect(lines[0].err).To(MatchError(ContainSubstring("the terminal cuts a line")))
		Expect(lines[1]).To(Equal(typed{text: long[1:]}))
		Expect(read(false, long+"\n")).To(Equal([]typed{{text: long}}))
	})

	DescribeTable("says what is wrong with a command", func(line, cause string) {
		Expect(new(chat).obey(context.Background(), line)).To(MatchError(cause))
	},
		Entry(nil, "/steer", "/steer needs text after it"),
		Entry(nil, "/plan", "/plan needs text after it"),
		Entry(nil, "/interrupt now", "/interrupt takes no text"),
	)
})
