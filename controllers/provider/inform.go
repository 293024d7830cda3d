package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/controllers/assembler"
	"bobbin.dev/bobbin/controllers/intent"
	"bobbin.dev/bobbin/controllers/provider/podspec"
	"bobbin.dev/bobbin/session"
)

// A pod's busy label follows its work a little late, so that short turns cost the pod no writes.
const (
	busyAfter = 50 * time.Millisecond
	idleAfter = time.Second
)

// inform tells each claim's host what the cluster says of its pod.
func (p *pass) inform() {
	var config session.PodConfig
	if p.serving != nil {
		config = intent.OfPod(p.provider, cmp.Or(p.status.Active, p.status.Candidate))
	}
	for _, m := range p.pool.Members {
		pod, told := p.pods[m.Name], p.told[m.ID]
		if pod == nil && m.PodUID == "" || slices.Contains(p.plan.Remove, m.Name) {
			continue
		}
		facts := assembler.PodFacts{Config: config, Explanation: told.Explanation}
		if p.isTrial(m) {
			facts.Config = p.trialConfig
		}
		if pod != nil {
			facts.Explanation = cmp.Or(p.explain(pod), told.Explanation)
			if !p.drainingSince[pod.UID].IsZero() {
				facts.DrainUID = string(pod.UID)
			}
		}
		if m.PodUID != "" && (!p.connected(m) || ended(pod)) {
			facts.LostUID, facts.LostCause = m.PodUID, "the pod "+m.Name+" was deleted or has failed"
		}
		if host := p.Pools.Engine.Host(m.Namespace, m.Name); host != nil && !reflect.DeepEqual(facts, told) {
			host.Inform(facts)
			p.told[m.ID] = facts
		}
	}
	live := map[types.UID]bool{}
	for _, pod := range p.pods {
		live[pod.UID] = true
	}
	maps.DeleteFunc(p.drainingSince, func(uid types.UID, _ time.Time) bool { return !live[uid] })
}

// explain gives the cluster's account of why a pod's bridge has ended, if it has one.
func (p *pass) explain(pod *corev1.Pod) session.Explanation {
	why := session.Explanation{Pod: string(pod.UID)}
	// The kubelet sets no DisruptionTarget for a pod that passed its own storage limit.
	if pod.Status.Reason == "Evicted" {
		why.Cause = "the pod was evicted (" + strings.TrimSpace(pod.Status.Message) + ")"
		return why
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.DisruptionTarget && condition.Status == corev1.ConditionTrue {
			why.Cause = "the pod was evicted (" + condition.Reason + ")"
			return why
		}
	}
	for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if end := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); end != nil && end.Reason == "OOMKilled" && end.FinishedAt.After(why.At) {
			why.Cause, why.At = "the "+status.Name+" container was OOMKilled", end.FinishedAt.Time
		}
	}
	switch since := p.drainingSince[pod.UID]; {
	case pod.DeletionTimestamp.IsZero() && why.Cause == "":
		return session.Explanation{}
	case pod.DeletionTimestamp.IsZero():
	case p.provider != nil && !since.IsZero() && p.now.Sub(since) >= p.provider.Spec.Rollout.DrainTimeout.Value():
		why.Cause, why.At = "the turn outlasted the drain deadline of "+string(p.provider.Spec.Rollout.DrainTimeout), time.Time{}
	default:
		why.Cause, why.At = "the pod "+pod.Name+" was deleted", time.Time{}
	}
	return why
}

// labelPods keeps each pod's busy label, which the disruption budget selects, and its trusted roots current.
func (p *pass) labelPods(ctx context.Context) (err error) {
	roots := string(p.Manager.Roots())
	for _, m := range p.pool.Members {
		pod := p.pods[m.Name]
		if pod == nil || !pod.DeletionTimestamp.IsZero() || !m.Known || p.created[m.Name] != nil {
			continue
		}
		labelled := pod.Labels[v1alpha1.LabelBusy] == "true"
		busy, delay := p.connected(m) && (m.InFlight || m.Busy > 0 && m.Ready), idleAfter
		if busy {
			delay = busyAfter
		}
		if due := m.Since.Add(delay); busy != labelled && p.now.Before(due) {
			p.lookAgain(due)
			busy = labelled
		}
		if busy == labelled && pod.Annotations[podspec.AnnotationRoots] == roots {
			continue
		}
		// Maps of strings always have an encoding.
		patch, _ := json.Marshal(map[string]any{"metadata": map[string]any{
			"labels": map[string]string{v1alpha1.LabelBusy: strconv.FormatBool(busy)}, "annotations": map[string]string{podspec.AnnotationRoots: roots},
		}})
		target := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
		err = errors.Join(err, client.IgnoreNotFound(p.Patch(ctx, target, client.RawPatch(types.MergePatchType, patch))))
	}
	return err
}
