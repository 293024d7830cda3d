//go:build e2e

package agents

import (
	"fmt"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/test/agents/roster"
	"bobbin.dev/bobbin/test/harness"
)

var _ = Describe("Skills through Threads", func() {
	for _, a := range roster.All {
		It(a.Title+" uses an injected skill, and the listed skills are those that its model is told of", func() {
			// One skill in each folder that any of the agents reads.
			home := map[string]string{}
			project := map[string]string{}
			names := []string{"knit-socks"}
			plant := func(files map[string]string, side string, dirs ...string) {
				for _, dir := range dirs {
					name := side + regexp.MustCompile(`\W+`).ReplaceAllString(dir, "-") + "-probe"
					files[dir+"/skills/"+name+"/SKILL.md"] = "---\nname: " + name + "\ndescription: About " + name + "\n---\nProbe.\n"
					names = append(names, name)
				}
			}
			plant(home, "user", ".agents", ".claude", ".codex", ".gemini", ".pi/agent", ".config/opencode")
			plant(project, "project", ".agents", ".claude", ".codex", ".gemini", ".pi", ".opencode")

			s := newStage(a)
			roster.WriteFiles(s.provider.Spec.Setup[3], home)
			s.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "knit"}, Data: map[string]string{
				"SKILL.md": "---\nname: knit-socks\ndescription: About knit-socks\n---\nCast on first.\n",
			}})
			s.provider.Spec.Skills = []v1alpha1.Skill{{Name: "knit-socks", ConfigMapRef: &v1alpha1.LocalRef{Name: "knit"}}}
			s.createProvider()
			git := harness.NewGitServer("")
			git.Repository("shop.git", project)
			s.Thread("job", a.Name, fmt.Sprintf("{permissionMode: auto, workspace: {git: {url: %q}}}", git.Git("shop.git", "rev-parse", "--absolute-git-dir")), "[[say ready]]")
			s.Ready("job")

			told := fmt.Sprintf("%s", s.model.Requests())
			var known, listed []string
			for _, name := range names {
				// A name alone may come from a list of files.
				if strings.Contains(told, "About "+name) || strings.Contains(told, name+"/SKILL.md") {
					known = append(known, name)
				}
			}
			for _, command := range harness.Bodies[event.Commands](s.Timeline("job"), event.TypeCommands)[0].Commands {
				listed = append(listed, command.Name)
			}
			Expect(listed).To(ConsistOf(known))

			path := regexp.MustCompile(`/\S+/knit-socks/SKILL\.md`).FindString(told)
			Expect(s.run("job", "[[read "+path+"]]")).To(ContainSubstring("Cast on first."))
		})
	}
})
