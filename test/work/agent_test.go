//go:build e2e

package work

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/test/agents/roster"
	. "bobbin.dev/bobbin/test/expect"
)

// gitea.LargeVar puts a real project in the place of the generated repository.
var _ = Describe("A real agent, in a large repository on Gitea,", func() {
	for _, a := range []roster.Agent{roster.Codex, roster.Claude} {
		It("makes a branch that merges, through a person's commit and an expiry: "+a.Name, func() {
			useGitea()
			url = Must(forge.NewRepository(background, ns.Name, "large"))
			clone = GinkgoT().TempDir()
			Expect(forge.PushLarge(background, url)).To(Succeed())
			Expect(strconv.Atoi(sh(clone, "git clone -q "+url+" .; git rev-list --count HEAD"))).To(BeNumerically(">=", 10_000))
			file := sh(clone, "git ls-files '*.c' '*.txt' | tail -1")
			startAgent(a)

			ns.Thread("job", a.Name, pushing()+"permissionMode: auto", fmt.Sprintf("[[run sed -i '1i /* The fix. */' %s]][[say Fixed]]", file))
			Expect(ns.Ready("job").Workspace.Files).To(ConsistOf(file))
			theirs := personPushes("echo 'A review.' > REVIEW")
			add(v1alpha1.ActionPrompt, "[[run cp REVIEW ANSWER && git add ANSWER && git commit -qm Answer]][[say Answered]]")
			ns.Ready("job")
			expire("job")
			add(v1alpha1.ActionPrompt, "[[run cat ANSWER REVIEW > BOTH]][[history]]")
			status := ns.Ready("job")
			Expect(status.LastMessage).To(And(ContainSubstring("(say Fixed)"), ContainSubstring("(say Answered)")))
			Expect(status.ContextLost).To(BeEmpty())

			pulls := "/repos/" + ns.Name + "/large/pulls"
			Expect(forge.API(background, http.MethodPost, pulls, map[string]any{"head": branch, "base": "main", "title": "The fix"})).To(Succeed())
			Eventually(forge.API).WithArguments(background, http.MethodPost, pulls+"/1/merge", map[string]any{"Do": "merge"}).Should(Succeed())
			sh(clone, "git checkout -q main; git pull -q; git merge-base --is-ancestor "+theirs+" HEAD")
			Expect(sh(clone, "head -1 "+file+"; cat BOTH")).To(Equal("/* The fix. */\nA review.\nA review."))
			Expect(strings.Fields(sh(clone, "git diff --name-only HEAD~"))).To(ConsistOf("ANSWER", "BOTH", "REVIEW", file))
		})
	}
})

// startAgent makes the agent's sample Provider, with a scripted model and a credential for the organisation.
func startAgent(a roster.Agent) {
	const modelKey = "real-model-key-4f1d9c"
	a.Install()
	p := a.Provider(roster.StartModel(modelKey))
	ns.Secret(p.Spec.Credentials[0].SecretKeyRef.Name, map[string]string{"key": modelKey})
	p.Spec.MaxPermissionMode = v1alpha1.PermissionAuto
	p.Spec.Credentials = append(p.Spec.Credentials[:1], v1alpha1.Credential{
		Name: "git", URL: forge.URL + "/" + ns.Name, SecretKeyRef: v1alpha1.KeyRef{LocalRef: v1alpha1.LocalRef{Name: "git"}, Key: "token"},
		Git: &v1alpha1.GitCredential{PushBranches: []string{"agents/*"}},
	})
	ns.Create(ns.Artifacts[p.Spec.ArtifactRef.Name].Object(ns.Name), p)
}
