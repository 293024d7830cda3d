package threads

import (
	"fmt"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/test/harness"
)

var _ = Describe("A git workspace", func() {
	var server *harness.GitServer
	var url string
	BeforeEach(func() {
		server = harness.NewGitServer("first-git-token")
		url = server.Repository("team/shop.git", map[string]string{"README": "shop\n"})
		ns.Secret("git", map[string]string{"token": "first-git-token\n"})
		ns.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "ca"}, Data: map[string]string{"ca.crt": server.CA()}})
		ns.Provider("puppet", fmt.Sprintf(`
setup: [sh, -c, "echo built > .git/set-up"]
network: {caBundle: {name: ca, key: ca.crt}}
credentials: [{name: git, url: %q, secretKeyRef: {name: git, key: token}, git: {pushBranches: ["agents/*"]}}]`, server.URL+"/team"))
	})

	It("is cloned, set up, listed and pushed, with a token that rotates", func() {
		ns.Thread("job", "puppet", fmt.Sprintf("workspace: {git: {url: %q, ref: main}, push: {branch: agents/fix}}", url), "sh cat .git/set-up; echo new > added")
		status := ns.Ready("job")
		Expect(status.LastMessage).To(Equal("built"))
		Expect(*status.Workspace).To(Equal(v1alpha1.WorkspaceStatus{
			Commit: server.Git("team/shop.git", "rev-parse", "agents/fix"), Branch: "agents/fix", FilesChanged: 1, Files: []string{"added"},
			UpToDate: new(true), Snapshot: v1alpha1.SnapshotWhole,
		}))
		Expect(harness.Bodies[event.Workspace](ns.Timeline("job"), event.TypeWorkspace)[0].Diff).To(ContainSubstring("+new"))

		pod := ns.Pods()[0].UID
		server.SetToken("second-git-token")
		ns.Patch(&corev1.Secret{}, "git", "stringData: {token: second-git-token}")
		ns.FollowUp("job", v1alpha1.Turn{Name: "more", Prompt: "sh until git fetch -q; do sleep 0.1; done; echo more >> README"})
		Expect(ns.Ready("job").Workspace.FilesChanged).To(BeEquivalentTo(2))
		Expect(server.Git("team/shop.git", "show", "agents/fix:README")).To(Equal("shop\nmore"))
		Expect(ns.Pods()[0].UID).To(Equal(pod))
	})

	It("stops its set-up command when the Thread is deleted", func(ctx SpecContext) {
		ns.ProviderOf("slow", "puppet", `
pool: {threadsPerPod: 4}
setup: [sh, -c, "touch started; sleep 1000"]
repositories: [{url: "`+url+`"}]
network: {caBundle: {name: ca, key: ca.crt}}`)
		server.SetToken("")
		ns.Thread("job", "slow", fmt.Sprintf("workspace: {git: {url: %q}}", url), "hi")
		ns.Reason("job", "PreparingWorkspace")
		status := ns.Status("job")
		workspace := filepath.Join(ns.Volume(status.Claim), "workspaces", status.ThreadID)
		Eventually(filepath.Join).WithArguments(workspace, "started").Should(BeAnExistingFile())
		deleteThread(ctx, "job")
		Eventually(workspace).ShouldNot(BeAnExistingFile())
	})

	It("pushes to no branch that the Provider does not allow", func() {
		before := server.Git("team/shop.git", "rev-parse", "main")
		ns.Thread("job", "puppet", fmt.Sprintf("workspace: {git: {url: %q}, push: {branch: main}}", url), "sh echo new > added")
		Expect(ns.Reason("job", "NotAllowed")).To(ContainSubstring("main"))
		Expect(server.Git("team/shop.git", "rev-parse", "main")).To(Equal(before))
	})

	It("gives no credential to another host, or to another path of the same one", func() {
		other := harness.NewGitServer("")
		ns.Patch(&v1alpha1.Provider{}, "puppet", "spec: {setup: null}")
		ns.Thread("elsewhere", "puppet", fmt.Sprintf("workspace: {git: {url: %q}}", other.Repository("team/shop.git", map[string]string{"a": "a"})), "hi")
		ns.Ready("elsewhere")
		Expect(other.Passwords()).To(And(Not(BeEmpty()), HaveEach(BeEmpty())))

		ns.Thread("beside", "puppet", fmt.Sprintf("workspace: {git: {url: %q}}", server.Repository("team-two/shop.git", map[string]string{"a": "a"})), "hi")
		Expect(ns.Reason("beside", "WorkspaceFailed")).To(ContainSubstring("403"))
		Expect(server.Passwords()).To(HaveEach(BeEmpty()))
	})
})
