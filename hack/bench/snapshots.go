package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/hack/gitea"
)

// snapshotAllowance is as much as saving a small change may add to a turn.
const snapshotAllowance = 200 * time.Millisecond

// snapshots times a turn that changes one file of a large repository on Gitea, beside the same turn in a
// workspace that is no repository. The difference covers all that Bobbin does for git: readying the
// workspace, the snapshot with its upload, and the diff.
func snapshots(r *rig) {
	forge := must(gitea.Start(r.ctx, r.Root, must(r.ReserveAddress())))
	defer func() { check(forge.Remove()) }()
	check(forge.NewOrganisation(r.ctx, "shop"))
	url := must(forge.NewRepository(r.ctx, "shop", "large"))
	check(forge.PushLarge(r.ctx, url))

	r.create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "git"}, StringData: map[string]string{"token": forge.Token}})
	r.create(r.Artifacts["puppet"].Object(r.namespace))
	r.create(&v1alpha1.Provider{ObjectMeta: metav1.ObjectMeta{Name: "puppet"}, Spec: v1alpha1.ProviderSpec{
		ArtifactRef: v1alpha1.LocalRef{Name: "puppet"}, Image: "agent",
		EnvFrom: []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "key"}}}},
		Credentials: []v1alpha1.Credential{{
			Name: "git", URL: forge.URL, SecretKeyRef: v1alpha1.KeyRef{LocalRef: v1alpha1.LocalRef{Name: "git"}, Key: "token"},
			Git: &v1alpha1.GitCredential{PushBranches: []string{"agents/*"}},
		}},
	}})
	git := &v1alpha1.GitSource{URL: url}
	workspaces := map[string]v1alpha1.Workspace{"plain": {}, "saved": {Git: git}, "pushed": {Git: git, Push: &v1alpha1.Push{Branch: "agents/fix"}}}
	for name, workspace := range workspaces {
		thread := r.thread(name, "puppet", "hello")
		thread.Spec.Workspace = workspace
		r.create(thread)
		r.reach(name, 1, v1alpha1.PhaseIdle)
	}
	// The threads take turns, so that a change in the machine's load reaches all of them.
	times := map[string][]time.Duration{}
	for round := range 21 {
		for name := range workspaces {
			times[name] = append(times[name], timed(func() { r.addTurn(name, fmt.Sprint("t", round), "sh echo a line >> NOTES") }))
		}
	}
	plain := quantile(times["plain"], 0.5)
	added := quantile(times["saved"], 0.5) - plain
	r.report(result{
		work: "What a snapshot of a small change adds to a turn", ours: ms(added),
		beside: ms(snapshotAllowance) + ": the allowance; the turn takes " + ms(plain) + " without git", ratio: over(added, snapshotAllowance), atMost: 1,
	})

	clone := filepath.Join(r.Dir, "clone")
	check(exec.CommandContext(r.ctx, "git", "clone", "--quiet", forge.Authorised(url), clone).Run())
	byHand := median(9, func(int) {
		const script = "echo a line >> NOTES; git add -A; git -c user.name=A -c user.email=a@example.com commit -qm A; git push -q origin HEAD:refs/heads/by-hand"
		command := exec.CommandContext(r.ctx, "sh", "-ec", script)
		command.Dir = clone
		check(command.Run())
	})
	added = quantile(times["pushed"], 0.5) - plain
	r.report(result{work: "The same with a checked push to Gitea", ours: ms(added), beside: ms(byHand) + ": git add, commit and push", ratio: over(added, byHand)})
}
