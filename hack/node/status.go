package node

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
)

// writeStatus writes the pod's status if it differs from what was last written.
func (w *worker) writeStatus(ctx context.Context) error {
	pods := w.node.client.CoreV1().Pods(w.namespace)
	base := w.written
	if base == nil {
		base = w.pod
	}
	return ignore(retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		if base == nil {
			base, err = pods.Get(ctx, w.name, metav1.GetOptions{})
			if err != nil || base.UID != w.pod.UID {
				return err
			}
		}
		pod := base.DeepCopy()
		w.fillStatus(&pod.Status)
		if equality.Semantic.DeepEqual(pod.Status, base.Status) {
			return nil
		}
		base = nil
		pod, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		if err == nil {
			w.written = pod
		}
		return err
	}), apierrors.IsNotFound)
}

func (w *worker) fillStatus(status *corev1.PodStatus) {
	if !w.bound {
		setCondition(status, corev1.PodScheduled, false, corev1.PodReasonUnschedulable, w.unschedulable)
		return
	}
	status.HostIP = address
	status.PodIP = address
	if status.StartTime == nil {
		status.StartTime = ptr.To(metav1.Now())
	}
	status.InitContainerStatuses = nil
	status.ContainerStatuses = nil
	ready := w.stoppingSince.IsZero()
	for _, c := range w.containers {
		s := w.containerStatus(c)
		ready = ready && s.Ready
		if c.role == roleMain {
			status.ContainerStatuses = append(status.ContainerStatuses, s)
		} else {
			status.InitContainerStatuses = append(status.InitContainerStatuses, s)
		}
	}
	status.Phase = w.phase()
	notReady := "ContainersNotReady"
	if w.finished {
		notReady = "PodCompleted"
	}
	setCondition(status, corev1.PodScheduled, true, "", "")
	setCondition(status, corev1.PodReadyToStartContainers, w.volumes != nil && !w.finished, "", "")
	setCondition(status, corev1.PodInitialized, w.initialized || len(w.pod.Spec.InitContainers) == 0, "ContainersNotInitialized", "")
	setCondition(status, corev1.ContainersReady, ready, notReady, "")
	setCondition(status, corev1.PodReady, ready, notReady, "")
}

func (w *worker) containerStatus(c *container) corev1.ContainerStatus {
	running := c.state.Running != nil
	status := corev1.ContainerStatus{
		Name: c.spec.Name, Image: c.spec.Image, ContainerID: w.containerID(c),
		State: c.state, LastTerminationState: c.lastState, RestartCount: max(c.starts-1, 0),
		Started: &running, Ready: running,
	}
	if c.role == roleInit {
		status.Ready = c.succeeded()
	}
	if c.state == (corev1.ContainerState{}) {
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
		if len(w.pod.Spec.InitContainers) > 0 {
			status.State.Waiting.Reason = "PodInitializing"
		}
	}
	return status
}

func (w *worker) phase() corev1.PodPhase {
	anyMain := func(test func(*container) bool) bool {
		return slices.ContainsFunc(w.containers, func(c *container) bool { return c.role == roleMain && test(c) })
	}
	switch {
	case w.finished && anyMain(func(c *container) bool { return !c.succeeded() }):
		return corev1.PodFailed
	case w.finished:
		return corev1.PodSucceeded
	case anyMain(func(c *container) bool { return c.starts == 0 }):
		return corev1.PodPending
	}
	return corev1.PodRunning
}

// setCondition sets a condition. The reason and the message apply when it is false.
func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool, reason, message string) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}
	if !holds {
		condition.Status = corev1.ConditionFalse
		condition.Reason = reason
		condition.Message = message
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
		return
	}
	if status.Conditions[i].Status == condition.Status {
		condition.LastTransitionTime = status.Conditions[i].LastTransitionTime
	}
	status.Conditions[i] = condition
}
