package provider

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/controllers/assembler"
	"bobbin.dev/bobbin/controllers/intent"
	"bobbin.dev/bobbin/controllers/pool"
	"bobbin.dev/bobbin/session"
	"bobbin.dev/bobbin/store"
)

const (
	trialSuffix = "-trial"
	retrialWait = 10 * time.Minute
)

// tryCandidate runs the candidate in a pod of its own, and promotes or fails it.
func (p *pass) tryCandidate(ctx context.Context) error {
	candidate := p.status.Candidate
	if candidate.State == v1alpha1.ClaimantFailed {
		// A change to the spec, such as more memory, may be just what it lacked.
		if retryAt := candidate.Since.Add(retrialWait); p.now.Before(retryAt) && p.status.ObservedGeneration == p.provider.Generation {
			p.lookAgain(retryAt)
			return nil
		}
		candidate.State, candidate.Since = v1alpha1.ClaimantTrying, metav1.NewTime(p.now).Rfc3339Copy()
	}
	claim, err := p.Pools.Ensure(ctx, store.Claim{Namespace: p.key.Namespace, Name: p.key.Name + trialSuffix, Provider: p.key.Name, Exclusive: true, Used: true})
	if err != nil {
		return err
	}
	p.trial, p.trialConfig = claim.Name, intent.OfPod(p.provider, candidate)
	template, pod := p.template(candidate), p.pods[claim.Name]
	var passed bool
	var failure, progress string
	switch i := slices.IndexFunc(p.pool.Members, func(m pool.Member) bool { return m.Name == claim.Name }); {
	case pod == nil:
		p.smoke = store.Record{}
		p.createPod(ctx, template.Pod(claim.Name, true))
		progress = cmp.Or(p.blocked.Message, p.refusal.Message)
	case pod.Annotations[v1alpha1.AnnotationRevision] != template.Revision || pod.Status.Phase == corev1.PodFailed:
		return p.deletePod(ctx, pod)
	case i >= 0 && pod.DeletionTimestamp.IsZero():
		trouble := p.troubleOf(ctx, p.pool.Members[i])
		if progress = trouble.Message; stalls(trouble.Reason) {
			failure = trouble.Message
		} else if passed, failure, err = p.examine(ctx, p.pool.Members[i]); err != nil {
			return err
		}
	}
	deadline := candidate.Since.Add(p.provider.Spec.Rollout.TrialTimeout.Value())
	if p.lookAgain(deadline); !passed && failure == "" && !p.now.Before(deadline) {
		failure = "the trial took longer than " + string(p.provider.Spec.Rollout.TrialTimeout) + ": " + cmp.Or(progress, "its pod did not answer")
	}
	if passed {
		p.trial = ""
		p.promote()
	} else if failure != "" {
		p.trial = ""
		candidate.State, candidate.Since, candidate.LastFailure = v1alpha1.ClaimantFailed, metav1.NewTime(p.now).Rfc3339Copy(), session.Clip(failure, 1000)
		p.Recorder.Eventf(p.provider, nil, corev1.EventTypeWarning, reasonCandidateFailed, "RollOut", "%s", candidate.LastFailure)
	}
	return nil
}

// examine judges a trial's bridge, once it has said enough.
func (p *pass) examine(ctx context.Context, m pool.Member) (passed bool, failure string, err error) {
	bridge := m.Bridge
	switch {
	case !p.connected(m) || !bridge.Ready || !bridge.Checked:
		return false, "", nil
	case unhealthy(bridge.Health.Status):
		return false, p.sickness(v1alpha1.Health(bridge.Health)), nil
	case p.provider.Spec.Rollout.SmokePrompt == "":
		return true, "", nil
	case p.smoke.ID == 0:
		return false, "", p.startSmoke(ctx, m.Claim)
	}
	draft, err := p.Pools.Engine.Draft(ctx, p.smoke, false)
	if err != nil {
		return false, "", err
	}
	report := draft.Report()
	if !report.Settled {
		p.lookAgain(p.now.Add(time.Second))
		return false, "", nil
	}
	if last := report.Turns[len(report.Turns)-1]; last.State != session.Completed {
		return false, "the smoke turn ended as " + string(last.State) + ": " + last.Message, nil
	}
	return true, "", nil
}

// startSmoke runs a thread with no Thread object. It is born deleted, so that its claim goes with the trial and
// its timeline can be read like any other's until retention ends.
func (p *pass) startSmoke(ctx context.Context, claim store.Claim) error {
	namespaceUID, err := p.Namespaces.UID(ctx, p.provider)
	if err != nil {
		return err
	}
	record := store.Record{
		ID: store.NewThreadID(), Namespace: claim.Namespace, NamespaceUID: namespaceUID, Name: claim.Name + ".smoke", UID: uuid.NewString(),
		Provider: claim.Provider, CreatedAt: p.now,
	}
	draft, err := p.Pools.Engine.Draft(ctx, record, true)
	if err != nil {
		return err
	}
	spec := intent.OfProvider(p.provider, v1alpha1.PermissionAcceptEdits)
	spec.Unattended, spec.Mode = true, cmp.Or(spec.Mode, string(p.provider.Spec.MaxPermissionMode))
	spec.Entries = []session.Entry{{Name: "smoke", By: "bobbin", Prompt: p.provider.Spec.Rollout.SmokePrompt}}
	draft.Apply(&assembler.Intent{Spec: spec})
	if err := draft.Commit(ctx, claim.Name); err != nil {
		return err
	}
	p.smoke = record
	return p.Pools.Engine.Store.Tombstone(ctx, record.ID, p.now)
}
