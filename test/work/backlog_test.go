//go:build e2e

package work

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/hack/gitea"
	"bobbin.dev/bobbin/test/agents/roster"
	. "bobbin.dev/bobbin/test/expect"
	"bobbin.dev/bobbin/test/harness"
)

// WORK_THREADS says how many. With gitea.LargeVar they work on that repository, and otherwise on a small one.
var _ = It("has a backlog of a real agent's Threads all Ready, with each follow-up on its branch", Label("backlog"), func() {
	withRepository()
	if os.Getenv(gitea.LargeVar) != "" {
		url = Must(forge.NewRepository(background, ns.Name, "large"))
		Expect(forge.PushLarge(background, url)).To(Succeed())
		clone = GinkgoT().TempDir()
		sh(clone, "git clone -q "+url+" .")
	}
	startAgent(roster.Codex)
	// The sample keeps no spare.
	ns.Patch(&v1alpha1.Provider{}, roster.Codex.Name, "spec: {pool: null}")
	backlog := harness.Backlog{
		Provider: roster.Codex.Name, Threads: Must(strconv.Atoi(cmp.Or(os.Getenv("WORK_THREADS"), "12"))), FollowUps: 1,
		Spec: func(thread string) string {
			return fmt.Sprintf("permissionMode: auto\nworkspace: {git: {url: %q}, push: {branch: agents/%s}}", url, thread)
		},
		Prompt: func(turn string) string { return "[[run echo " + turn + " >> TURNS]][[say Done.]]" },
	}
	threads := ns.Drain(backlog)
	harness.ExpectAllCompleted(threads, 2)
	sh(clone, "git fetch -q")
	for _, thread := range threads {
		Expect(strings.Fields(sh(clone, "git show origin/agents/"+thread.Name+":TURNS"))).To(Equal(backlog.Turns(thread.Name)))
	}
})
