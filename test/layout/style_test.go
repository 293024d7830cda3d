package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/hack/checkout"
	. "bobbin.dev/bobbin/test/expect"
)

// hiddenEffects returns the position of each if, switch or for whose header starts with anything but a
// declaration. Such a statement has an effect that outlasts the header, and belongs on a line of its own.
func hiddenEffects(name string, source any) []string {
	GinkgoHelper()
	positions := token.NewFileSet()
	file := Must(parser.ParseFile(positions, name, source, parser.SkipObjectResolution))
	var found []string
	for node := range ast.Preorder(file) {
		var first ast.Stmt
		switch header := node.(type) {
		case *ast.IfStmt:
			first = header.Init
		case *ast.SwitchStmt:
			first = header.Init
		case *ast.TypeSwitchStmt:
			first = header.Init
		case *ast.ForStmt:
			first = header.Init
		}
		assignment, assigns := first.(*ast.AssignStmt)
		if first != nil && (!assigns || assignment.Tok != token.DEFINE) {
			found = append(found, positions.Position(first.Pos()).String())
		}
	}
	return found
}

var _ = Describe("A header that hides an effect", func() {
	DescribeTable("is recognised", func(statement string, count int) {
		Expect(hiddenEffects("example.go", "package p; func f() {"+statement+"}")).To(HaveLen(count))
	},
		Entry(nil, "if err := f(); err != nil {} else if ok {}; for i := 0; i < 1; i++ {}; switch x := y.(type) {}", 0),
		Entry(nil, "if x = y; ok {} else if n++; ok {}", 2),
		Entry(nil, "switch f(); {}; switch g(); x.(type) {}", 2),
		Entry(nil, "for c <- 1; ; {}", 1),
	)

	It("is nowhere in the source", func() {
		root := Must(checkout.Root())
		var found []string
		Expect(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), "."):
				return fs.SkipDir
			case strings.HasSuffix(path, ".go"):
				found = append(found, hiddenEffects(path, nil)...)
			}
			return nil
		})).To(Succeed())
		Expect(strings.Join(found, "\n")).To(BeEmpty(), "put the statement before each of these headers")
	})
})
