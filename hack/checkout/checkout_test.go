package checkout_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "bobbin.dev/bobbin/test/expect"
)

func TestCheckout(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Checkout")
}

// suite runs a built program whose source it does not import, as the suites in test/ do.
const suite = `package suite

import ("os/exec"; "testing"; "example/hack/checkout")

func Test(t *testing.T) {
	bin, err := checkout.Build(t.Context())
	if err != nil { t.Fatal(err) }
	output, _ := exec.Command("sh", "-c", bin + "/program").CombinedOutput()
	t.Logf("the program says %s", output)
}`

var _ = It("A suite runs again, on a fresh program, once the program's source has changed", func() {
	root := GinkgoT().TempDir()
	// Go caches no result that depends on a file that was written a moment ago.
	written := time.Now().Add(-time.Hour)
	write := func(name, content string) {
		path := filepath.Join(root, name)
		Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
		Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
		written = written.Add(time.Second)
		Expect(os.Chtimes(path, written, written)).To(Succeed())
	}
	test := func() string {
		command := exec.Command("go", "test", "-vet=off", "-v", "./suite")
		command.Dir = root
		return string(Must(command.CombinedOutput()))
	}
	write("go.mod", "module example\ngo 1.26")
	write("Makefile", "build:\n\tgo build -buildvcs=false -o bin/ ./program")
	write("hack/tools.sh", "")
	write("hack/checkout/checkout.go", string(Must(os.ReadFile("checkout.go"))))
	write("suite/suite_test.go", suite)
	write("program/main.go", `package main; func main() { println("old") }`)
	Expect(test()).To(ContainSubstring("the program says old"))
	Expect(test()).To(ContainSubstring("(cached)"))

	write("program/main.go", `package main; func main() { println("new") }`)
	Expect(test()).To(ContainSubstring("the program says new"))
})
