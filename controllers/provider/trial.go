package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/controllers/conditions"
	"bobbin.dev/bobbin/controllers/intent"
	"bobbin.dev/bobbin/fleet/pool"
	"bobbin.dev/bobbin/store"
)

const (
	trialSuffix = "-trial"
	retrialWait = 10 * time.Minute
)

// A verdict is what a trial has shown. While it has neither passed nor failed, progress says what it waits for.
type verdict struct {
	passed            bool
	failure, progress string
}

func (p *pass) trialClaim() string { return p.key.Name + trialSuffix }

func (p *pass) isTrial(m pool.Member) bool { return m.Name == p.trialClaim() }

// tryCandidate runs the candidate in a pod of its own, and promotes or fails it.
func (p *pass) tryCandidate(ctx context.Context) error {
	candidate := p.status.Candidate
	if candidate.State == v1alpha1.ClaimantFailed {
		// A change to the spec, such as more memory, may be just what it lacked.
		if retryAt := candidate.Since.Add(retrialWait); p.now.Before(retryAt) && p.status.ObservedGeneration == p.provider.Generation {
			p.lookAgain(retryAt)
			return nil
		}
		candidate.State = v1alpha1.ClaimantTrying
		candidate.Since = metav1.NewTime(p.now).Rfc3339Copy()
	}
	found, err := p.runTrial(ctx, candidate)
	if err != nil {
		return fmt.Errorf("trying the candidate: %w", err)
	}
	timeout := p.provider.Spec.Rollout.TrialTimeout
	deadline := candidate.Since.Add(timeout.Value())
	p.lookAgain(deadline)
	switch {
	case found.passed:
		p.trial = ""
		p.promote(ctx)
	case found.failure != "":
		p.failCandidate(ctx, found.failure)
	case !p.now.Before(deadline):
		p.failCandidate(ctx, "the trial took longer than "+string(timeout)+": "+cmp.Or(found.progress, "its pod did not answer"))
	}
	return nil
}

func (p *pass) failCandidate(ctx context.Context, failure string) {
	p.trial = ""
	candidate := p.status.Candidate
	candidate.State = v1alpha1.ClaimantFailed
	candidate.Since = metav1.NewTime(p.now).Rfc3339Copy()
	candidate.LastFailure = conditions.Note(failure)
	log.FromContext(ctx).Info("A candidate failed its trial", "revision", candidate.Revision, "cause", candidate.LastFailure)
	p.Recorder.Eventf(p.provider, nil, corev1.EventTypeWarning, reasonCandidateFailed, "RollOut", "%s", candidate.LastFailure)
}

// runTrial sees to it that the candidate has its pod, and gives what that has shown so far.
func (p *pass) runTrial(ctx context.Context, candidate *v1alpha1.Claimant) (verdict, error) {
	claim, err := p.Claims.Ensure(ctx, store.Claim{Namespace: p.key.Namespace, Name: p.trialClaim(), Provider: p.key.Name, Exclusive: true, Used: true})
	if err != nil {
		return verdict{}, err
	}
	p.trial = claim.Name
	p.trialConfig = intent.OfPod(p.provider, candidate)
	if p.provider.Spec.Rollout.SmokePrompt == "" {
		p.trialConfig.Trial = intent.Trial(p.provider)
	}
	template, pod := p.template(candidate), p.pods[claim.Name]
	switch i := slices.IndexFunc(p.pool.Members, p.isTrial); {
	case pod == nil:
		if err := p.burySmoke(ctx, claim); err != nil {
			return verdict{}, err
		}
		p.createPod(ctx, template.Pod(claim.Name, true))
		return verdict{progress: cmp.Or(p.blocked.Message, p.refusal.Message)}, nil
	case pod.Annotations[v1alpha1.AnnotationRevision] != template.Revision || pod.Status.Phase == corev1.PodFailed:
		return verdict{}, p.deletePod(ctx, pod, "the trial needs a new one")
	case i < 0 || !pod.DeletionTimestamp.IsZero():
		return verdict{}, nil
	default:
		return p.examine(ctx, p.pool.Members[i])
	}
}

// examine judges a trial's pod, once it has said enough.
func (p *pass) examine(ctx context.Context, m pool.Member) (verdict, error) {
	trouble, bridge := p.troubleOf(ctx, m), m.Bridge
	switch {
	case trouble.Stalls:
		return verdict{failure: trouble.Message}, nil
	case !p.connected(m) || !bridge.Ready || !bridge.Checked:
		return verdict{progress: trouble.Message}, nil
	case unhealthy(bridge.Health.Status):
		return verdict{failure: p.sickness(healthOf(bridge))}, nil
	case p.provider.Spec.Rollout.SmokePrompt != "":
		return p.examineSmoke(ctx, m.Claim)
	}
	return verdict{passed: bridge.Opened, failure: bridge.TrialFailure, progress: "its session did not open"}, nil
}
