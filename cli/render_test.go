package cli_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/cli/markdown"
	"bobbin.dev/bobbin/cli/term"
	"bobbin.dev/bobbin/timeline"
	"bobbin.dev/bobbin/timeline/timelinetest"
)

func rowsOf(recording []byte) []timeline.Row {
	var projection timeline.Projection
	for _, e := range timelinetest.Events(recording) {
		projection.Add(&e)
	}
	return projection.Changed()
}

// renderings gives each form of a recording, by the name of its golden file.
func renderings(recording []byte) map[string]string {
	rows := rowsOf(recording)
	forms := map[string]string{"export.md": markdown.Document("recording", rows, term.View{})}
	for name, view := range map[string]term.View{"flat.txt": {}, "collapsed.txt": {Collapse: true}, "verbose.txt": {Verbose: true}} {
		var text strings.Builder
		Expect(term.NewPrinter(&text, view).Print(rows)).To(Succeed())
		forms[name] = text.String()
	}
	var live strings.Builder
	var projection timeline.Projection
	printer := term.NewPrinter(&live, term.View{})
	for _, e := range timelinetest.Events(recording) {
		projection.Add(&e)
		Expect(printer.Print(projection.Changed())).To(Succeed())
	}
	forms["live.txt"] = live.String()
	return forms
}

// matchGolden rewrites the file first if UPDATE_GOLDEN is set.
func matchGolden(name, text string) {
	GinkgoHelper()
	path := filepath.Join("golden", name)
	if os.Getenv("UPDATE_GOLDEN") != "" {
		Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
		Expect(os.WriteFile(path, []byte(text), 0o644)).To(Succeed())
	}
	golden, err := os.ReadFile(path)
	Expect(err).NotTo(HaveOccurred())
	Expect(text).To(Equal(string(golden)), path)
}

var _ = Describe("Renderings", func() {
	It("match the golden files for every kind of row", func() {
		for name, text := range renderings(timelinetest.EveryKind) {
			matchGolden(filepath.Join("every-kind", name), text)
		}
	})

	It("keep HTML and escape sequences as text, in every field", func() {
		hostile := timelinetest.Hostile(timelinetest.EveryKind)
		Expect(rowsOf(hostile)).To(HaveLen(len(rowsOf(timelinetest.EveryKind))))
		for name, text := range renderings(hostile) {
			Expect(text).To(And(ContainSubstring("␛"), Not(MatchRegexp("[\x00-\x08\x0b-\x1f\u007f-\u009f\u202e]"))), name)
		}
	})

	own, _ := filepath.Glob("testdata/*/bridge.ndjson")
	recorded, _ := filepath.Glob("../../shared/recordings/*/bridge.ndjson")
	for _, path := range append(own, recorded...) {
		name := filepath.Base(filepath.Dir(path))
		It("show all that was said and done in "+name, func() {
			recording, err := os.ReadFile(path)
			Expect(err).NotTo(HaveOccurred())
			summary, err := os.ReadFile(filepath.Join(filepath.Dir(path), "expected.json"))
			Expect(err).NotTo(HaveOccurred())
			var expected recordingSummary
			Expect(json.Unmarshal(summary, &expected)).To(Succeed())

			messages := []string{}
			turns := []string{}
			commands := 0
			for _, row := range rowsOf(recording) {
				Expect(row.Status).NotTo(Equal(timeline.Pending))
				switch row.Kind {
				case timeline.KindMessage:
					messages = append(messages, row.Text)
				case timeline.KindTurn:
					turns = append(turns, row.Status)
				case timeline.KindCommand:
					commands++
				}
			}
			Expect(messages).To(Equal(expected.AgentMessages))
			Expect(turns).To(Equal(expected.Turns))
			Expect(commands).To(Equal(expected.Items["command"]))

			// The recordings are not the project's to copy, so their golden renderings are kept as hashes.
			forms, hashes := renderings(recording), ""
			for _, form := range []string{"flat.txt", "live.txt", "verbose.txt", "export.md", "collapsed.txt"} {
				hashes += fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(forms[form])), form)
				GinkgoWriter.Printf("%s:\n%s\n", form, forms[form])
				Expect(strings.Fields(forms[form])).To(ContainElements(strings.Fields(messages[len(messages)-1])))
			}
			matchGolden(name+".sha256", hashes)
		})
	}
})

var _ = DescribeTable("Text for a terminal", func(text, safe string) { Expect(term.Text(text)).To(Equal(safe)) },
	Entry("stays as it is", "naïve\t日本語 👩‍💻\r\n", "naïve\t日本語 👩‍💻\r\n"),
	Entry("shows escapes", "\x1b]52;c;x\a", "␛]52;c;x␇"),
	Entry("cannot overwrite a line", "rm -rf /\rls\b", "rm -rf /␍ls␈"),
	Entry("shows C1 and overrides", "\u009b\u202e\x7f", `\u009b\u202e\u007f`),
	Entry("replaces a bare C1 byte", "\x9b", "\uFFFD"),
)
