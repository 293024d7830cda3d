package services

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"path/filepath"
	"testing/fstest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/test/harness"
	"bobbin.dev/bobbin/test/puppet/record"
)

func tarGz(files fstest.MapFS) []byte {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	Expect(archive.AddFS(files)).To(Succeed())
	Expect(archive.Close()).To(Succeed())
	Expect(compressor.Close()).To(Succeed())
	return packed.Bytes()
}

func commands(thread string) (listed []string) {
	lists := harness.Bodies[event.Commands](ns.Timeline(thread), event.TypeCommands)
	Expect(lists).NotTo(BeEmpty())
	for _, command := range lists[len(lists)-1].Commands {
		listed = append(listed, command.Origin+" "+command.Kind+" "+command.Name)
	}
	return listed
}

var _ = It("injects skills from a ConfigMap and an artifact, and lists them before the agent's own", func() {
	ns.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "knit"}, Data: map[string]string{
		"SKILL.md": "\ufeff---\r\nname: knit\r\ndescription: Knitting socks\r\n---\r\nCast on.\r\n", "sizes.txt": "42",
	}})
	createArtifact("crafts", v1alpha1.RuntimeNative, tarGz(fstest.MapFS{
		"crafts/weave/SKILL.md":    {Data: []byte("---\nname: weave\ndescription: >\n  Weaving\n  rugs\n---\n")},
		"crafts/weave/bin/loom.sh": {Data: []byte("#!/bin/sh\necho woven\n"), Mode: 0o755},
	}))
	// The puppet has no resolver, and that fails nothing.
	ns.Provider("puppet", `
skills: [{name: knit, configMapRef: {name: knit}}, {name: crafts, artifactRef: {name: crafts}}]
nativeRoots: {resolve: true, skills: {project: [{path: .agents/skills}]}, commands: {user: [{path: .commands}]}}`)
	git := harness.NewGitServer("")
	git.Repository("shop.git", map[string]string{".agents/skills/deploy/SKILL.md": "Ship it."})
	ns.Thread("job", "puppet", fmt.Sprintf("workspace: {git: {url: %q}}", git.Git("shop.git", "rev-parse", "--absolute-git-dir")), "hello")

	requests, err := record.Read(filepath.Join(ns.Volume(ns.Ready("job").Claim), "data"))
	Expect(err).NotTo(HaveOccurred())
	var request record.Request
	var configured protocol.SkillsConfigureParams
	Expect(requests).To(ContainElement(HaveField("Method", protocol.MethodSkillsConfigure), &request))
	Expect(protocol.Unmarshal(request.Params, &configured)).To(Succeed())
	Expect(configured.Roots).To(ConsistOf(HaveField("Skills", []protocol.Skill{{Name: "knit", Description: "Knitting socks"}, {Name: "weave", Description: "Weaving rugs"}})))
	listed := []string{"provider skill knit", "provider skill weave", "project skill deploy"}
	Expect(commands("job")).To(Equal(listed))

	use := "sh mkdir ~/.commands; touch ~/.commands/review.md; cd " + configured.Roots[0].Path + "; find . -type l; cat knit/sizes.txt; weave/bin/loom.sh"
	ns.FollowUp("job", v1alpha1.Turn{Name: "use", Prompt: use})
	Expect(ns.Ready("job").LastMessage).To(Equal("42woven"))
	Expect(commands("job")).To(Equal(append(listed, "user command review")))
})
