package policy_test

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/policy"
	"bobbin.dev/bobbin/protocol"
)

const workspace = "/volume/workspaces/thread"

var teamRules = policy.Rules{
	{Preset: policy.PresetReadOnly, Decision: policy.Allow},
	{Command: []string{"go", "test"}, Decision: policy.Allow},
	{Command: []string{"timeout"}, Decision: policy.Allow},
	{Command: []string{"curl"}, Decision: policy.Deny},
	{Command: []string{"git", "push"}, Decision: policy.Deny},
	{Command: []string{"rm", "-rf"}, Decision: policy.Ask},
	{Path: ".github/**", Decision: policy.Ask},
	{Path: "LICENSE", Decision: policy.Deny},
	{Path: "/tmp/scratch", Decision: policy.Allow},
	{Tool: "github_*", Decision: policy.Ask},
	{Tool: "github_delete_*", Decision: policy.Deny},
	{Tool: "docs_search", Decision: policy.Allow},
}

// links are those of the workspace in these specs.
var links = map[string]string{workspace + "/outside": "/etc", workspace + "/ci": workspace + "/.github"}

func request(mode string, subject protocol.Subject) policy.Request {
	return policy.Request{
		Payload: protocol.InteractionPayload{Kind: protocol.InteractionApproval, Subject: &subject, AvailableDecisions: []string{"allow_once", "deny"}},
		Mode:    mode, Rules: teamRules, Workspace: workspace, Repository: true,
	}
}

func command(mode, line string) policy.Request {
	return request(mode, protocol.Subject{Kind: protocol.SubjectCommand, Command: line})
}

func judge(r policy.Request) policy.Verdict {
	verdict := policy.Judge(r)
	if len(verdict.Locate) == 0 {
		return verdict
	}
	r.Located = policy.AsSpelled(verdict.Locate)
	for file, real := range r.Located {
		for link, target := range links {
			if rest, found := strings.CutPrefix(real+"/", link+"/"); found {
				r.Located[file] = strings.TrimSuffix(target+"/"+rest, "/")
			}
		}
	}
	return policy.Judge(r)
}

func each(lines ...string) (entries []TableEntry) {
	for _, line := range lines {
		entries = append(entries, Entry(line, line))
	}
	return entries
}

func decisions(line string) []policy.Decision {
	return []policy.Decision{judge(command("accept-edits", line)).Decision, judge(command("full", line)).Decision}
}

var _ = DescribeTable("The rules allow", func(line string) {
	Expect(judge(command("accept-edits", line))).To(And(HaveField("Decision", policy.Allow), HaveField("Why", ContainSubstring("decision: Allow}"))))
}, each(
	`go test ./...`, `/bin/bash -lc 'go test ./... 2>&1 | tail -n 20'`, `sh -c "go test && go test -race"`, `"go" 't'est`, `go test $PKG ./*`,
	`cd app && go test > test.log`, `go test >/dev/null; ls -la`, `(go test) || echo failed`, `go test $(pwd)`, `timeout -s KILL 60 go test`,
	`go test > /tmp/scratch/log`, "cat <<'EOF' > notes.txt\n$(curl x)\nEOF", `go test # curl`,
	`cat README.md`, `head -20 a b`, `sed -n '10,20p' main.go`, `grep -rn "curl /etc" . --include='*.go'`, `rg -n -g '*.go' TODO src`, `rg --files`,
	`find . -name '*.go' -not -path './vendor/*'`, `wc -l < main.go`, `sort a | uniq -c`,
	`git status --short`, `git --no-pager diff -U5 main..HEAD -- src`, `git log --oneline -5`, `git show HEAD~1:main.go`, `git diff HEAD@{1}`,
))

var _ = DescribeTable("The mode decides", func(line string) {
	Expect(decisions(line)).To(HaveExactElements(policy.Ask, policy.Allow))
}, each(
	`go build`, `rm -r build`, `go testify`, `go -C x test`, `go test; make`, `go test | sh script`, `go test $(make)`, "go test `make`", `go test <(make)`,
	"cat <<EOF\n$(make)\nEOF", `./go test`, `/tmp/go test`, `./bash -c 'go test'`, `timeout 5 make`, `env go test`,
	`GOFLAGS=-exec=x go test`, `PATH=. ; go test`, `export PATH=.; go test`, `for PATH in .; do go test; done`, `go() { make; }; go test`,
	`go test ${X:=1}`, `go test $((X))`, `go test {fd}>out`, `go test $'\x41'`, `echo curl`+"\n"+`make`,
	`go test > /etc/out`, `go test >> ../out`, `go test &> outside/out`, `go test >& /etc/out`, `go test > .git/config`, `go test < /dev/tcp/host/80`,
	`cd /etc && go test`, `cd outside; cat passwd`, `cd; cat .netrc`, `cd app; cat ../../x`,
	`cat /etc/passwd`, `cat ../other/file`, `cat outside/passwd`, `cat ~/.netrc`, `cat $FILE`, `cat *`, `cat .git/config`, `grep -e x /etc/passwd`,
	`grep -f /etc/passwd x`, `grep -R x .`, `rg --pre ./run x`, `rg --files /etc`, `rg -z x`, `sort -o out in`, `sort --compress-program=make`, `sort --o=out`, `uniq in out`,
	`sed -i s/a/b/ f`, `sed -n '1w out' f`, `sed -n '1e make' f`, `sed -n 1p f -i`, `find . -delete`, `find . -fprint out`, `find -L .`, `find /etc`, `find . -exec make {} +`,
	`git diff --output=out`, `git diff --outp=out`, `git diff --ext-diff`, `git diff /etc/passwd /dev/null`, `git log --show-signature`, `git log --format=%GG`,
	`git -c core.pager=make log`, `git -C app status`, `cd app && git status`, `git commit -m push`, "git commit -m \"$(cat <<'EOF'\nFix (it)\nEOF\n)\"", `git stash push`, `echo $((1+2)) | xargs grep curl`, `command -v curl`,
))

var _ = DescribeTable("Every mode denies", func(line string) {
	Expect(decisions(line)).To(HaveEach(policy.Deny))
	Expect(judge(command("full", line)).Why).To(ContainSubstring("decision: Deny}"))
}, each(
	`curl x`, `/usr/bin/curl x`, `"cu"'rl' x`, `c\url x`, `$'\x63url' x`, `A=b curl x`, `env curl x`, `env -i -u A B=c curl x`, `/usr/bin/env -- curl`,
	`go test && curl x`, `ls | curl -d @- x`, `echo $(curl x)`, "echo `curl x`", `echo "${A:-$(curl x)}"`, `cat <(curl x)`, `A=$(curl x)`, "cat <<EOF\n$(curl x)\nEOF",
	`bash -lc 'curl x'`, `sh -c "sh -c 'curl x'"`, `bash -euo pipefail -c 'curl x'`, `./sh -c curl`, `eval curl x`, `trap 'curl x' EXIT`,
	`command curl`, `exec curl`, `nohup curl &`, `sudo -u root curl`, `timeout --signal KILL 5 curl`, `nice -n 5 curl`, `time curl`, `xargs -n1 curl`, `find . -exec curl {} \;`,
	`f() { curl x; }`, `for i in 1; do curl x; done`, `if true; then curl x; fi`, `$X; curl x`, `rm -rf x; curl x`,
	`git push`, `git -C app push origin`, `git -c a=b --no-pager push`, `echo x > LICENSE`, `cd app && echo x >> ../LICENSE`,
))

var _ = DescribeTable("Every mode asks about", func(line string) {
	Expect(decisions(line)).To(HaveEach(policy.Ask))
	Expect(judge(command("full", line))).To(And(HaveField("Why", Not(BeEmpty())), HaveField("Grants", BeEmpty())))
}, each(
	`rm -rf build`, `rm build -rf`, `rm -fr build`, `rm -f build -vr`, `echo x > .github/ci.yml`, `echo x > ci/ci.yml`, `echo x > $FILE`,
	`$CMD x`, `$(echo curl) x`, `cur? x`, `{curl,x}`, `git $ACTION`, `echo push | xargs git`, `env $CMD`, `env -S 'curl x'`, `eval "$X"`, `bash -c "$X"`,
	`echo curl | sh`, `bash <<< curl`, `sh /dev/stdin`, `alias x=curl`, `echo ${X@P}`, `go test 'unclosed`, "go test\rcurl", `sh -c 'go test &> f curl'`,
	"cat <<E\n$(echo '\nE\ncurl\n')\nE", "echo $(cat <<'E'\nE)\ncurl\nE\n)",
	strings.Repeat("env ", 40)+"true",
))

var _ = It("asks about a line past the limit, without parsing it", func() {
	Expect(judge(command("full", strings.Repeat("(", 1<<20)))).To(HaveField("Why", ContainSubstring("64 KiB")))
})

var _ = It("leaves a line that cannot be resolved to the mode, if no rule restricts", func() {
	r := command("auto", "$CMD")
	r.Rules = teamRules[:2]
	Expect(judge(r).Decision).To(Equal(policy.Allow))
})

var _ = DescribeTable("A rule allows no", func(line string, change func(*policy.Request)) {
	r := command("accept-edits", line)
	Expect(judge(r).Decision).To(Equal(policy.Allow))
	change(&r)
	Expect(judge(r).Decision).To(Equal(policy.Ask))
},
	Entry("redirection in plan mode", "go test > log", func(r *policy.Request) { r.Planning = true }),
	Entry("git in a workspace that is no repository", "git log", func(r *policy.Request) { r.Repository = false }),
	Entry("reading from a folder outside the workspace", "ls", func(r *policy.Request) { r.Payload.Subject.Cwd = "/etc" }),
	Entry("read that the pod could not locate", "cat a", func(r *policy.Request) { r.Located = map[string]string{} }),
	Entry("request that can only be allowed for the whole session", "go test", func(r *policy.Request) { r.Payload.AvailableDecisions = []string{"allow_for_session"} }),
)

var _ = DescribeTable("A change to", func(file string, inAcceptEdits, inFull policy.Decision) {
	for mode, want := range map[string]policy.Decision{"accept-edits": inAcceptEdits, "full": inFull} {
		r := request(mode, protocol.Subject{Kind: protocol.SubjectFileChange})
		r.Changes = []string{"main.go", file}
		Expect(judge(r).Decision).To(Equal(want), mode)
	}
},
	Entry(nil, "src/app.go", policy.Allow, policy.Allow),
	Entry(nil, "/etc/hosts", policy.Ask, policy.Allow),
	Entry(nil, "outside/hosts", policy.Ask, policy.Allow),
	Entry(nil, ".git/config", policy.Ask, policy.Allow),
	Entry(nil, "/tmp/scratch/note", policy.Allow, policy.Allow),
	Entry(nil, workspace+"/.github/ci.yml", policy.Ask, policy.Ask),
	Entry(nil, "ci/ci.yml", policy.Ask, policy.Ask),
	Entry(nil, "lib/LICENSE", policy.Deny, policy.Deny),
	Entry(nil, "src/../LICENSE", policy.Deny, policy.Deny),
)

var _ = DescribeTable("The tool", func(tool, mode string, want policy.Decision) {
	Expect(judge(request(mode, protocol.Subject{Kind: protocol.SubjectToolUse, Tool: tool})).Decision).To(Equal(want))
},
	Entry(nil, "docs_search", "accept-edits", policy.Allow),
	Entry(nil, "GitHub_List", "full", policy.Ask),
	Entry(nil, "github_list", "full", policy.Ask),
	Entry(nil, "github_delete_repo", "full", policy.Deny),
	Entry(nil, "other", "accept-edits", policy.Ask),
	Entry(nil, "other", "auto", policy.Allow),
	Entry(nil, "fileChange", "full", policy.Ask),
)

var _ = It("applies rules, but no mode, for a bridge that applies the mode itself", func() {
	for line, want := range map[string]policy.Decision{"go test": policy.Allow, "make": policy.Ask, "curl": policy.Deny} {
		r := command("full", line)
		r.EnforcedBy = protocol.EnforcedByProvider
		Expect(judge(r).Decision).To(Equal(want), line)
	}
})

var _ = DescribeTable("After a command is allowed for the session", func(allowed, next string, want policy.Decision) {
	r := command("accept-edits", next)
	r.Grants = judge(command("accept-edits", allowed)).Grants
	Expect(judge(r).Decision).To(Equal(want))
},
	Entry("it runs again", `make build`, `make build`, policy.Allow),
	Entry("it runs in another line", `bash -lc 'make build | tail'`, `go test && make "build"`, policy.Allow),
	Entry("a line that sets a variable runs again", `CI=1 make`, `CI=1 make`, policy.Allow),
	Entry("but not with another value", `CI=1 make`, `CI=2 make`, policy.Ask),
	Entry("it gets no further argument", `rm build`, `rm build /etc`, policy.Ask),
	Entry("it does not run in another folder", `rm out`, `cd app && rm out`, policy.Ask),
	Entry("nothing runs beside it", `make`, `make; make install`, policy.Ask),
	Entry("it writes nothing outside", `make`, `make > /etc/hosts`, policy.Ask),
	Entry("a rule that asks still does", `rm -rf build`, `rm -rf build`, policy.Ask),
)

var _ = DescribeTable("A rule is refused", func(rule policy.Rule, cause string) {
	Expect(append(teamRules[:1:1], rule).Validate()).To(MatchError(And(HavePrefix("rules[1]"), ContainSubstring(cause))))
},
	Entry(nil, policy.Rule{Path: "src/[a"}, "malformed"),
	Entry(nil, policy.Rule{Path: "../x"}, `".."`),
	Entry(nil, policy.Rule{Command: []string{"git push"}}, "each word"),
	Entry(nil, policy.Rule{Command: []string{"git", "*"}}, "prefix"),
	Entry(nil, policy.Rule{Command: []string{"terraform*"}}, "prefix"),
	Entry(nil, policy.Rule{Tool: "Bash"}, "command and path"),
)

// BenchmarkJudge is both passes over a line of the kind that agents send.
func BenchmarkJudge(b *testing.B) {
	r := command("accept-edits", `/bin/bash -lc 'cd app && go test ./... -run "TestSync$" 2>&1 | grep -v "^ok" | tail -n 40 > test.log; cat test.log'`)
	for b.Loop() {
		if verdict := judge(r); verdict.Decision != policy.Allow {
			b.Fatal(verdict.Why)
		}
	}
}
