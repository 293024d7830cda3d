package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/controllers/pool"
	"bobbin.dev/bobbin/session"
)

const (
	reasonInvalidSpec     = "InvalidSpec"
	reasonCandidateFailed = "CandidateFailed"
	reasonImage           = "ImagePullFailed"
	reasonCrashLoop       = "CrashLoopBackOff"
	reasonStarting        = "PodStarting"

	// patience is how long a pod may be pending or terminating before that counts as trouble.
	patience = 15 * time.Second
)

// stalls tells the troubles that a person must end from those that may pass.
func stalls(reason string) bool {
	return slices.Contains([]string{
		reasonInvalidSpec, reasonCrashLoop, reasonImage, session.ReasonHandshakeRefused, session.ReasonBridgeExited,
		session.ReasonInstallFailed, session.ReasonSkillsFailed, "ArtifactInvalidDeclaration",
		"ArtifactDigestMismatch", "ArtifactLengthMismatch",
	}, reason)
}

// troubleOf says what is wrong with a claim's pod, if anything is.
func (p *pass) troubleOf(ctx context.Context, m pool.Member) session.Problem {
	pod := p.pods[m.Name]
	switch {
	case m.Failure != "":
		return session.Problem{Reason: "StoreUnavailable", Message: m.Failure}
	case pod == nil:
		return session.Problem{}
	}
	problem := p.podTrouble(ctx, pod)
	if problem.Reason == "" && p.connected(m) && pod.DeletionTimestamp.IsZero() {
		problem = m.Bridge.Failure
	}
	if problem.Reason == "" && !m.Ready && pod.DeletionTimestamp.IsZero() && !m.Draining {
		problem = p.silenceOf(pod, m)
	}
	if problem.Reason != "" {
		problem.Message = "pod " + pod.Name + ": " + problem.Message
	}
	return problem
}

func (p *pass) podTrouble(ctx context.Context, pod *corev1.Pod) session.Problem {
	if deadline := pod.DeletionTimestamp; deadline != nil {
		if p.waited(deadline.Time) {
			return session.Problem{Reason: "PodStuckTerminating", Message: fmt.Sprintf(
				"node %s has not confirmed that it stopped; if that node is down for good, delete the node or force the pod's deletion", pod.Spec.NodeName)}
		}
		return session.Problem{}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if problem := containerTrouble(status); problem.Reason != "" {
			return problem
		}
	}
	volume := &corev1.PersistentVolumeClaim{}
	if pod.Status.Phase == corev1.PodPending && p.Get(ctx, client.ObjectKeyFromObject(pod), volume) == nil &&
		volume.Status.Phase != corev1.ClaimBound && p.waited(pod.CreationTimestamp.Time) {
		return session.Problem{Reason: "VolumePending", Message: "its claim is not bound; check the storage class and the claim's events"}
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return session.Problem{Reason: "Unschedulable", Message: condition.Message}
		}
	}
	return session.Problem{}
}

func containerTrouble(status corev1.ContainerStatus) session.Problem {
	waiting := status.State.Waiting
	if waiting == nil {
		return session.Problem{}
	}
	switch waiting.Reason {
	case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull":
		// The kubelet's own message changes with each retry.
		return session.Problem{Reason: reasonImage, Message: "cannot pull the image " + status.Image + "; the pod's events say why"}
	case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
		return session.Problem{Reason: waiting.Reason, Message: waiting.Message}
	case reasonCrashLoop:
		message := "the " + status.Name + " container keeps ending"
		if last := status.LastTerminationState.Terminated; last != nil {
			message += strings.TrimSpace(fmt.Sprintf(": %s, status %d. %s", last.Reason, last.ExitCode, last.Message))
		}
		return session.Problem{Reason: reasonCrashLoop, Message: message}
	}
	return session.Problem{}
}

// silenceOf explains a pod that looks well, but whose bridge is not ready.
func (p *pass) silenceOf(pod *corev1.Pod, m pool.Member) session.Problem {
	since := m.Since
	if created := pod.CreationTimestamp.Time; created.After(since) {
		since = created
	}
	// A long image pull is no sign that the pod is out of reach.
	for _, status := range pod.Status.ContainerStatuses {
		if running := status.State.Running; running != nil && running.StartedAt.After(since) {
			since = running.StartedAt.Time
		}
	}
	switch {
	case !p.waited(since):
		return session.Problem{}
	case pod.Status.Phase == corev1.PodRunning:
		return session.Problem{Reason: "PodUnreachable", Message: "it has no stream to the manager; check its node, and the log of its sidecar"}
	}
	return session.Problem{Reason: reasonStarting, Message: "it is still starting; its events, and the log of its fetch container, say why"}
}

func (p *pass) waited(since time.Time) bool {
	due := since.Add(patience)
	if p.now.Before(due) {
		p.lookAgain(due)
		return false
	}
	return true
}
