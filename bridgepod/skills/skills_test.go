package skills_test

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/bridgepod/layout"
	"bobbin.dev/bobbin/bridgepod/link"
	"bobbin.dev/bobbin/bridgepod/proc"
	"bobbin.dev/bobbin/bridgepod/skills"
	"bobbin.dev/bobbin/bridgepod/worker"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/hostentry"
)

var dir string

var _ = BeforeEach(func() { dir = GinkgoT().TempDir() })

// plant makes files under dir. Content that starts with "-> " makes a link.
func plant(files map[string]string) {
	GinkgoHelper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			Expect(os.Symlink(target, path)).To(Succeed())
		} else {
			Expect(os.WriteFile(path, []byte(content), 0o644)).To(Succeed())
		}
	}
}

var _ = Describe("Injecting", func() {
	DescribeTable("copies a mounted ConfigMap as plain files, and reads its description", func(text, description string) {
		plant(map[string]string{"mount/..2027/SKILL.md": text, "mount/..data": "-> ..2027", "mount/SKILL.md": "-> ..data/SKILL.md"})
		root, err := skills.Inject(dir, []layout.Skill{{Name: "knit", Dir: dir + "/mount"}})
		Expect(err).NotTo(HaveOccurred())
		Expect(root.Skills).To(Equal([]protocol.Skill{{Name: "knit", Description: description}}))
		Expect(os.ReadDir(root.Path + "/knit")).To(ConsistOf(Satisfy(func(e os.DirEntry) bool { return e.Type().IsRegular() })))
	},
		Entry("with a BOM and CRLF", "\ufeff--- \r\nname: other\r\ndescription: \"Socks\"\r\n---\r\n", "Socks"),
		Entry("with CR alone", "---\rdescription: Socks\r---\r", "Socks"),
		Entry("in UTF-16", "\xfe\xff"+strings.Join(strings.Split(" ---\ndescription: Socks\n---", ""), "\x00")[1:], "Socks"),
		Entry("in a block", "---\ndescription: |\n  Socks\n\n  and hats\nname: knit\n---\n", "Socks and hats"),
		Entry("that is not YAML", "---\ndescription: Use when: it is cold\n---\n", "Use when: it is cold"),
		Entry("with no front matter", "Cast on.\ndescription: no\n---\n", "knit"),
	)

	It("gives the agent a plain SKILL.md and scripts that run, and leaves other files as they are", func() {
		plant(map[string]string{"mount/SKILL.md": "\ufeffCast on.\r\n", "mount/count": "\ufeff#!/bin/sh\r\necho 12\r\n", "mount/rows.csv": "\ufeffa\r\n"})
		root, err := skills.Inject(dir, []layout.Skill{{Name: "knit", Dir: dir + "/mount"}})
		Expect(err).NotTo(HaveOccurred())
		Expect(os.ReadFile(root.Path + "/knit/SKILL.md")).To(BeEquivalentTo("Cast on.\n"))
		Expect(exec.Command(root.Path + "/knit/count").Output()).To(BeEquivalentTo("12\n"))
		Expect(os.ReadFile(root.Path + "/knit/rows.csv")).To(BeEquivalentTo("\ufeffa\r\n"))
	})

	DescribeTable("refuses a SKILL.md", func(text, cause string) {
		plant(map[string]string{"mount/SKILL.md": text})
		Expect(skills.Inject(dir, []layout.Skill{{Name: "knit", Dir: dir + "/mount"}})).Error().To(MatchError(ContainSubstring("knit/SKILL.md: " + cause)))
	},
		Entry("in Windows-1252", "caf\xe9", "it is not text in UTF-8"),
		Entry("that is empty", "\r\n", "it is empty"),
	)

	DescribeTable("refuses an archive", func(cause string, headers ...tar.Header) {
		file, err := os.Create(dir + "/archive")
		Expect(err).NotTo(HaveOccurred())
		defer file.Close()
		compressor := gzip.NewWriter(file)
		archive := tar.NewWriter(compressor)
		for _, header := range headers {
			Expect(archive.WriteHeader(&header)).To(Succeed())
			if header.Size == 1 {
				Expect(archive.Write([]byte("x"))).To(Equal(1))
			}
		}
		Expect(compressor.Close()).To(Succeed())
		Expect(skills.Inject(dir, []layout.Skill{{Name: "set", Archive: file.Name()}})).Error().To(MatchError(ContainSubstring(cause)))
	},
		Entry("that leaves its folder", "escapes", tar.Header{Name: "../out/SKILL.md"}),
		Entry("with a link", "not a plain file", tar.Header{Name: "a/SKILL.md", Typeflag: tar.TypeSymlink, Linkname: "b"}),
		Entry("that is too large", "more than 64 MiB", tar.Header{Name: "a/SKILL.md", Size: 65 << 20}),
		Entry("with no skill", "skill set: it has no SKILL.md", tar.Header{Name: "a/README"}),
		Entry("with one name twice", `two skills are named "a"`, tar.Header{Name: "x/a/SKILL.md", Size: 1}, tar.Header{Name: "y/a/SKILL.md", Size: 1}),
	)
})

var _ = Describe("Listing", func() {
	list := func(declared layout.NativeRoots, resolved hostentry.Roots) (names []string) {
		sources := skills.Sources{Home: dir + "/home", Workspace: dir + "/work", Declared: declared, Resolved: resolved}
		for _, entry := range sources.List() {
			names = append(names, strings.TrimSpace(entry.Origin+" "+entry.Kind+" "+entry.Name+" "+entry.InputHint))
		}
		return names
	}
	both := func(root layout.NativeRoot) layout.RootSides {
		return layout.RootSides{User: []layout.NativeRoot{root}, Project: []layout.NativeRoot{root}}
	}

	It("keeps the order of the roots, and takes a path or a name once", func() {
		plant(map[string]string{
			"work/s/b/SKILL.md": "", "work/s/deep/c/SKILL.md": "", "work/s/plugin/SKILL.md": "", "work/s/plugin/marker": "",
			"home/s/a/SKILL.md": "", "home/s/b/SKILL.md": "", "home/c/git/push.md": "---\nargument-hint: [remote] [ref]\n---\n", "home/c/notes.txt": "",
			"one/SKILL.md": "---\nname: named\n---\n", "file.md": "", "run.md": "",
		})
		user := func(path string, shape hostentry.Shape, fallback string) hostentry.Root {
			return hostentry.Root{Path: dir + path, Origin: "user", Shape: shape, NamePrefix: "v:", FallbackName: fallback}
		}
		Expect(list(
			layout.NativeRoots{Skills: both(layout.NativeRoot{Path: "s", SkipIfManifest: "marker"}), Commands: both(layout.NativeRoot{Path: "c"})},
			hostentry.Roots{
				Skills:   []hostentry.Root{user("/home/s", "skills", ""), user("/one", "skill", ""), user("/file.md", "skill-file", "spare")},
				Commands: []hostentry.Root{user("/run.md", "command-file", "")},
			},
		)).To(Equal([]string{
			"project skill b", "user skill a", "user command git:push [remote] [ref]", "user skill v:named", "user skill v:spare", "user command v:run",
		}))
	})

	It("follows a user's links, and a project's only inside its workspace", func() {
		plant(map[string]string{
			"work-other/x/SKILL.md": "", "work/kept/SKILL.md": "", "work/s/deep/nested/SKILL.md": "",
			"work/s/inside": "-> ../kept", "work/s/loop": "-> .", "work/s/outside": "-> ../../work-other/x",
			"work/s/file/SKILL.md": "-> ../../../work-other/x/SKILL.md", "home/s/linked": "-> ../../work-other/x",
		})
		Expect(list(layout.NativeRoots{Skills: both(layout.NativeRoot{Path: "s", Recursive: true})}, hostentry.Roots{})).
			To(Equal([]string{"project skill nested", "project skill inside", "user skill linked"}))
	})

	It("drops each bad root of a resolver's answer by itself, and keeps the answer for a while", func(ctx context.Context) {
		const answer = `{"id": 1, "result": {"skills": [7, {"path": "relative", "origin": "user"}, {"path": "/a/../b", "origin": "user"},` +
			`{"path": "/a", "origin": "user", "ancestors": true}, {"path": "/a", "origin": "user", "shape": "commands"}, {"path": "/good", "origin": "user"}]}}`
		var warnings []string
		resolver := &skills.Resolver{
			Mask: func(text string) string { warnings = append(warnings, text); return text },
			Worker: &worker.Worker{Idle: time.Hour, Start: func(stdio link.Stdio) (*exec.Cmd, error) {
				cmd := exec.Command("sh", "-c", `read -r line; mkdir "$1/once" && echo "$0"`, answer, dir)
				cmd.Stdin = stdio.In
				cmd.Stdout = stdio.Out
				return cmd, proc.Start(cmd)
			}},
		}
		good := hostentry.Roots{Skills: []hostentry.Root{{Path: "/good", Origin: "user", Shape: "skills"}}}
		Expect(resolver.Roots(ctx, "/work")).To(Equal(good))
		Expect(warnings).To(And(HaveLen(5), ContainElement("dropped the resolved root of skills /a: only a project root has ancestors")))
		Expect(resolver.Roots(ctx, "/work")).To(Equal(good))
		Expect(resolver.Roots(ctx, "/other")).To(BeZero())
	})
})
