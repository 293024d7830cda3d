package markdown_test

import (
	"strings"
	"testing"

	"bobbin.dev/bobbin/cli/markdown"
)

// BenchmarkHTML renders the longest text that is parsed, in the shapes that cost parsers most.
func BenchmarkHTML(b *testing.B) {
	const size = 64_000
	fill := func(piece string) string { return strings.Repeat(piece, size/len(piece)) }
	for name, text := range map[string]string{
		"prose":    fill("Some *words*, `code` and [a link](https://example.com).\n\n"),
		"quotes":   fill(">"),
		"lists":    fill("- ") + "a",
		"links":    fill("[a]("),
		"emphasis": fill("*a_ "),
		"table":    strings.Repeat("a|", 1500) + "\n" + strings.Repeat("-|", 1500) + "\n" + strings.Repeat("a\n", 1500),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				markdown.HTML(text)
			}
		})
	}
}
