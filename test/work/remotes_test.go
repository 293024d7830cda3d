//go:build e2e

package work

import (
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
)

var _ = Describe("A repository on Gitea", func() {
	It("is cloned, fetched and pushed with Git LFS, whose files a snapshot has too", func() {
		useGitea()
		sh(home, "git lfs install --skip-repo")
		url, clone = newRepository("shop", "git lfs install; git lfs track '*.bin'; echo first > a.bin")
		withSecrets("")
		job("", "cat a.bin; echo second > b.bin")
		Expect(ns.Ready("job").LastMessage).To(Equal("first"))
		Expect(onBranch("cat b.bin; git show HEAD:b.bin")).To(HavePrefix("second\nversion https://git-lfs"))
		personPushes("echo third > c.bin")
		Expect(agent(`cat c.bin; echo "$NPM_TOKEN" > d.bin`)).To(failed("SecretInWork", "d.bin"))
		Expect(ns.Status("job").LastMessage).To(Equal("third"))

		add(v1alpha1.ActionPrompt, "sh echo fourth > d.bin; git add d.bin; git commit -qm D; GIT_TRACE=1 GIT_CURL_VERBOSE=1 git lfs push origin HEAD\nfail on purpose")
		Expect(lastTurn("job")).To(failed("AgentFailed"))
		Expect(ns.Status("job").LastMessage).NotTo(ContainSubstring("[masked]"))
		Expect(sh(checkout("job"), "cat *.bin | xargs")).To(Equal("first second third fourth"))
		expire("job")
		bobbin("push", "job", "--wait")
		Expect(onBranch("cat d.bin")).To(Equal("fourth"))
	})

	It("has its submodules cloned with the Provider's credential, and work in one is named", func() {
		useGitea()
		library, libraryClone := newRepository("library", "echo lib > lib")
		url, clone = newRepository("shop", "git submodule add -q "+library+" absolute; git submodule add -q ../library.git relative; "+
			"git config -f .gitmodules submodule.absolute.url "+strings.Replace(library, ns.Name, strings.ToUpper(ns.Name), 1))
		provider("")
		job("", "cat absolute/lib relative/lib; echo one > one")
		Expect(ns.Ready("job").LastMessage).To(Equal("lib\nlib"))

		sh(libraryClone, "echo newer > lib; git commit -qam Newer; git push -q")
		personPushes("git -C relative pull -q origin main")
		Expect(agent("cat relative/lib; echo two > two")).To(completed())
		Expect(ns.Status("job").LastMessage).To(Equal("newer"))
		Expect(onBranch("git show --name-only --format=")).To(Equal("two"))
		Expect(agent("echo mine > relative/lib")).To(failed("WorkElsewhere", "submodule relative"))
		Expect(ns.Status("job").Workspace.Snapshot).To(Equal(v1alpha1.SnapshotPartial))
	})

	It("is reached under each spelling of its URL, and after a redirect", func() {
		withRepository()
		organisation := forge.URL + "/" + ns.Name
		ns.Create(ns.Artifacts["puppet"].Object(ns.Name))
		Expect(forge.API(background, http.MethodPatch, "/repos/"+ns.Name+"/shop", map[string]any{"name": "store"})).To(Succeed())
		for i, spelling := range [][2]string{{"/store", "/store.git"}, {"/store.git/", "/STORE"}, {"/", "/shop"}} {
			name := fmt.Sprint("spelling", i)
			ns.ProviderOf(name, "puppet", credential(organisation+spelling[0]))
			ns.Thread(name, name, fmt.Sprintf("workspace: {git: {url: %q}, push: {branch: agents/%s}}", organisation+spelling[1], name), "sh touch "+name+"; git fetch -q")
			Expect(ns.Ready(name).LastMessage).To(BeEmpty())
			Expect(branches()).To(ContainSubstring(name))
		}
		ns.Thread("near", "spelling0", fmt.Sprintf("workspace: {git: {url: %q}}", organisation+"/store-two.git"), "hi")
		Expect(lastTurn("near")).To(failed("WorkspaceFailed", "the nearest is git, for "+organisation+"/store"))
	})

	It("that could not be cloned is cloned by retry, after a corrected URL too", func() {
		withRepository()
		provider("")
		wrong := strings.Replace(url, "shop", "shpo", 1)
		run := []string{"run", "job", "sh echo one > one", "--git", wrong, "--push", branch}
		Expect(refused(run...)).To(And(ContainSubstring("WorkspaceFailed"), ContainSubstring(strings.TrimSuffix(wrong, ".git"))))
		Expect(refused(run...)).To(ContainSubstring("only attaching"))
		Expect(refused(append(run, "--mode", "auto", "--ttl", "1h")...)).To(ContainSubstring("another --mode, --ttl"))
		bobbin("retry", "job", "--git", url, "--wait")
		Expect(pushedFiles()).To(Equal("README list one"))
		Expect(bobbin("logs", "job")).NotTo(MatchRegexp(`127\.0\.0\.1:[3-6]\d{4}`))

		By("telling the agent what it missed, if a person only says to try again")
		ns.Thread("other", "puppet", fmt.Sprintf("workspace: {git: {url: %q, ref: later}}", url), "the first task", "the second task")
		ns.Reason("other", "WorkspaceFailed")
		sh(clone, "git push -q origin main:later")
		bobbin("send", "other", "try again", "--wait")
		Expect(ns.Prompts("other")).To(ConsistOf(And(ContainSubstring("the first task"), HaveSuffix("try again"))))
	})

	It("is served only if the Provider names it, once the Provider has a set-up command", func() {
		withRepository()
		provider("setup: [sh, -c, 'echo default > .git/set-up']")
		ns.Thread("foreign", "puppet", fmt.Sprintf("workspace: {git: {url: %q}}", forge.URL+"/"+ns.Name+"/../other/scripts.git"), "hi")
		Expect(ns.Reason("foreign", "NotAllowed")).To(ContainSubstring("does not serve"))
		job("", "cat .git/set-up")
		Expect(ns.Ready("job").LastMessage).To(Equal("default"))

		ns.Patch(&v1alpha1.Provider{}, "puppet", fmt.Sprintf("spec: {repositories: [{url: %q}, {url: %q, setup: [sh, -c, 'echo own > .git/set-up']}]}",
			forge.URL+"/"+ns.Name, strings.TrimSuffix(url, ".git")))
		ns.ProviderCondition("puppet", v1alpha1.ConditionReady, "Serving")
		ns.Thread("own", "puppet", pushing(), "sh cat .git/set-up")
		Expect(ns.Ready("own").LastMessage).To(Equal("own"))
	})
})
