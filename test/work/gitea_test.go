//go:build e2e

package work

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/hack/gitea"
	. "bobbin.dev/bobbin/test/expect"
)

var (
	forge *gitea.Server
	// url is that of the spec's repository, in an organisation named after its namespace. clone is the person's.
	url, clone string
)

var _ = AfterSuite(func() {
	if forge != nil {
		Expect(forge.Remove()).To(Succeed())
	}
})

// useGitea gives the spec an organisation that the person and the Secret "git" have a token for.
func useGitea() {
	GinkgoHelper()
	if forge == nil {
		forge = Must(gitea.Start(background, cluster.Root, Must(cluster.ReserveAddress())))
		Expect(os.Symlink(filepath.Join(Must(gitea.Install(background, cluster.Root)), "git-lfs"), filepath.Join(moreTools, "git-lfs"))).To(Succeed())
	}
	Expect(forge.NewOrganisation(background, ns.Name)).To(Succeed())
	ns.Secret("git", map[string]string{"token": forge.Token})
	sh(home, fmt.Sprintf("git config --global credential.helper store; echo %s > .git-credentials", forge.Authorised(forge.URL)))
}

// newRepository makes one from what a script writes, and gives its URL and the person's clone.
func newRepository(name, script string) (string, string) {
	GinkgoHelper()
	address := Must(forge.NewRepository(background, ns.Name, name))
	dir := GinkgoT().TempDir()
	sh(dir, "git init -q -b main; git remote add origin "+address+"; "+script+"; git add -A; git commit -qm Begin; git push -qu origin main")
	// Gitea learns of a push in the background, and until then would make the next branch the default one.
	Eventually(func() error { return forge.API(background, http.MethodGet, "/repos/"+ns.Name+"/"+name+"/commits", nil) }).Should(Succeed())
	return address, dir
}

func withRepository() {
	useGitea()
	url, clone = newRepository("shop", "seq 9 > list; echo shop > README")
}

func credential(prefix string) string {
	return fmt.Sprintf(`credentials: [{name: git, url: %q, secretKeyRef: {name: git, key: token}, git: {pushBranches: ["agents/*"]}}]`, prefix)
}

// provider makes the puppet's, with a credential for the organisation. more is YAML for other fields.
func provider(more string) {
	GinkgoHelper()
	ns.Provider("puppet", credential(forge.URL+"/"+ns.Name)+"\n"+more)
}

func pushing() string {
	return fmt.Sprintf("workspace: {git: {url: %q}, push: {branch: %s}}\n", url, branch)
}

// job starts the Thread "job", which pushes. more is YAML for other fields.
func job(more, script string) {
	GinkgoHelper()
	ns.Thread("job", "puppet", pushing()+more, "sh "+script)
}

// onBranch runs a script in the person's clone, at the tip of the thread's branch.
func onBranch(script string) string {
	GinkgoHelper()
	return sh(clone, "git fetch -q; git checkout -qf -B "+branch+" origin/"+branch+"; "+script)
}

// personPushes commits what a script changes to the thread's branch, and gives the commit.
func personPushes(script string) string {
	GinkgoHelper()
	return onBranch(script + "; git add -A; git commit -qm 'By a person'; git push -q origin HEAD; git rev-parse HEAD")
}

func pushedFiles() string {
	GinkgoHelper()
	return onBranch("git ls-files | xargs")
}

func branches() string {
	GinkgoHelper()
	return sh(clone, "git ls-remote --heads origin | sed 's,.*refs/heads/,,' | xargs")
}

// protect has Gitea reject pushes to the thread's branch, until the function that it gives is called.
func protect() (lift func()) {
	GinkgoHelper()
	rules := "/repos/" + ns.Name + "/shop/branch_protections"
	Expect(forge.API(background, http.MethodPost, rules, map[string]any{"rule_name": "agents/*", "enable_push": false})).To(Succeed())
	return func() { Expect(forge.API(background, http.MethodDelete, rules+"/agents%2F*", nil)).To(Succeed()) }
}
