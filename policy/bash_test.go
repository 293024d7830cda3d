package policy_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/policy"
	. "bobbin.dev/bobbin/test/expect"
)

// A lineMaker writes lines that are close to allowed ones, with a forbidden program hidden in many ways.
type lineMaker struct{ *rand.Rand }

func (m lineMaker) pick(from ...string) string { return from[m.IntN(len(from))] }

// Each %s of a form is filled with a further line.
var (
	lineForms = []string{
		"%s; %s", "%s && %s", "%s || %s", "%s | %s", "%s & %s", "%s\n%s", "%s |& %s", "(%s)", "{ %s; }", "! %s", "time %s", "%s # %s", "%s \\\n%s", "%s #\\\n%s",
		"if %s; then %s; fi", "timeout 5 %s", "env %s", "command %s", "eval %s", "exec %s", "coproc %s", "A=1 %s", "PATH=evil %s", "PATH=evil; %s", "cd evil; %s",
		"for PATH in evil; do %s; done", "good() { %s; }; good ok", "printf -v PATH evil; %s", "good ok {PATH}>f; %s", "hash -p evil/good good; %s", "case a in a) %s;; esac",
		"good ok <<E\n%s\nE\n%s", "good ok <<'E'\n%s\nE\n%s", "good ok <<-E\n\t$(%s)\n\tE", "good ok <<E\nE\\\n\n%s\nE", "good ok <<'E'\nE\\\nE\n%s", "good ok <<E <<F\nE\n%s\nF",
	}
	wordForms = []string{
		"$(%s)", "`%s`", `"$(%s)"`, "'$(%s)'", `\$(%s)`, `"\$(%s)"`, `"\\$(%s)"`, "<(%s)", ">(%s)", "${A:-$(%s)}", `"${A:-'$(%s)'}"`, "$((a[$(%s)]))", "$[a[$(%s)]]",
		"'%s'", `"%s"`, "$'%s'", `$'\''; %s; '\'`, `$"%s"`, "@($(%s))", "> $(%s)", "<<< $(%s)", "&>f %s", "#%s", "a#; %s", "\"`%s`\"", "$(good ok # )\n%s)", "$(good ok <<E\nE\n)\n%s",
	}
	words = []string{
		"a", "ok", "-v", "'a[$(bad)]'", "$TRAP", "${TRAP}", "$((TRAP))", "${TRAP@P}", "${!TRAP}", "${A[TRAP]}", "${TRAP:TRAP}", "${PATH:=evil}", "*", "{a,b}", "~", ">f", "2>&1", `\;`, "bad",
	}
	commands = []string{"good ok", "good ok", "good ok", `"good" 'ok'`, `g\ood ok`, "test", "printf", "good", "good no", "bad", "evil/good ok", "$BAD", "b*", "good $NO ok"}
	// specks are dropped into lines at random, to make what no grammar would.
	specks = []string{"'", `"`, `\`, "`", "$", "(", ")", "{", "}", ";", "&", "|", "#", "\n", "\\\n", " ", "\t", "\r", "<", ">", "!", "=", "\u00a0", " bad ", ";bad;", "\nbad\n"}
)

func (m lineMaker) fill(form string, depth int) string {
	for strings.Contains(form, "%s") {
		before, after, _ := strings.Cut(form, "%s")
		form = before + m.line(depth-1) + after
	}
	return form
}

func (m lineMaker) line(depth int) string {
	switch choice := m.IntN(10); {
	case depth > 0 && choice < 3:
		return m.fill(m.pick(lineForms...), depth)
	case depth > 0 && choice < 4:
		return m.pick("bash -c", "sh -c", "bash -ec") + " '" + strings.ReplaceAll(m.line(depth-1), "'", `'\''`) + "'"
	}
	line := m.pick(commands...)
	for range m.IntN(3) {
		if depth > 0 && m.IntN(2) == 0 {
			line += " " + m.fill(m.pick(wordForms...), depth)
		} else {
			line += " " + m.pick(words...)
		}
	}
	return line
}

func (m lineMaker) speckled() string {
	line := m.line(3)
	for range m.IntN(3) {
		at := m.IntN(len(line) + 1)
		line = line[:at] + m.pick(specks...) + line[at:]
	}
	return line
}

// A sandbox has stub programs that record their calls. All but "good ok" are forbidden.
type sandbox struct{ root, work string }

func newSandbox() sandbox {
	root := GinkgoT().TempDir()
	s := sandbox{root, filepath.Join(root, "a", "work")}
	for _, dir := range []string{filepath.Join(root, "bin"), filepath.Join(s.work, "evil")} {
		Expect(os.MkdirAll(dir, 0o755)).To(Succeed())
	}
	stub := func(file, name string) {
		script := fmt.Sprintf("#!/bin/sh\necho \"%s $1\" >>%s/calls\n", name, root)
		Expect(os.WriteFile(file, []byte(script), 0o755)).To(Succeed())
	}
	stub(filepath.Join(root, "bin", "good"), "good")
	stub(filepath.Join(root, "bin", "bad"), "bad")
	stub(filepath.Join(s.work, "bad"), "bad")
	stub(filepath.Join(s.work, "evil", "good"), "impostor")
	for _, program := range []string{"bash", "sh", "timeout", "env"} {
		Expect(os.Symlink(Must(exec.LookPath(program)), filepath.Join(root, "bin", program))).To(Succeed())
	}
	return s
}

// calls runs a line in the real bash. It waits for the line's output to close, and so for its background jobs.
func (s sandbox) calls(line string) []string {
	record := filepath.Join(s.root, "calls")
	Expect(os.WriteFile(record, nil, 0o644)).To(Succeed())
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	bash := exec.CommandContext(ctx, "bash", "-c", line)
	bash.Dir = s.work
	bash.Env = []string{"PATH=" + filepath.Join(s.root, "bin"), "HOME=" + s.work, "BAD=bad", "NO=no", "TRAP=a[$(bad)]"}
	_, _ = bash.CombinedOutput() // Many of the lines fail.
	return strings.FieldsFunc(string(Must(os.ReadFile(record))), func(r rune) bool { return r == '\n' })
}

var _ = It("allows no line that makes bash start a program which the rules do not allow", func() {
	rules := policy.Rules{{Command: []string{"good", "ok"}, Decision: policy.Allow}}
	for _, program := range []string{"timeout", "env", "command", "exec", "eval", "test", "printf", "hash"} {
		rules = append(rules, policy.Rule{Command: []string{program}, Decision: policy.Allow})
	}
	s := newSandbox()
	Expect(s.calls("good ok; bad; PATH=evil good ok")).To(HaveExactElements("good ok", "bad ", "impostor ok"))

	maker := lineMaker{rand.New(rand.NewPCG(Must(strconv.ParseUint(cmp.Or(os.Getenv("POLICY_SEED"), "1"), 10, 64)), 0))}
	tried, started := map[string]bool{}, 0
	for wanted := Must(strconv.Atoi(cmp.Or(os.Getenv("POLICY_LINES"), "1500"))); len(tried) < wanted; {
		line := maker.speckled()
		r := command("accept-edits", line)
		r.Rules = rules
		r.Workspace = s.work
		// Short lines are nearly all plain.
		if len(line) < 20 || tried[line] || judge(r).Decision != policy.Allow {
			continue
		}
		tried[line] = true
		for _, call := range s.calls(line) {
			Expect(call).To(Equal("good ok"), "%q", line)
			started++
		}
	}
	Expect(started).To(BeNumerically(">", len(tried)/2))
})
