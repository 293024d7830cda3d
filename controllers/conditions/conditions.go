// Package conditions sets the kstatus conditions of every kind, in one way.
package conditions

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/conversation"
)

const maxMessage = 1000

// State is how an object stands.
type State int

// The states. Updating is an object that is Ready while a change is still on its way.
const (
	Ready State = iota
	Updating
	Waiting
	Stalled
)

// Summarise sets observedGeneration, Ready, Reconciling and Stalled.
func Summarise(status *v1alpha1.CommonStatus, generation int64, state State, why conversation.Problem) {
	status.ObservedGeneration = generation
	Set(status, v1alpha1.ConditionReady, state == Ready || state == Updating, why)
	SetWhile(status, v1alpha1.ConditionReconciling, state == Waiting || state == Updating, why)
	SetWhile(status, v1alpha1.ConditionStalled, state == Stalled, why)
}

// Set sets a condition that is always present.
func Set(status *v1alpha1.CommonStatus, kind string, holds bool, why conversation.Problem) {
	condition := metav1.Condition{
		Type: kind, Status: metav1.ConditionFalse, ObservedGeneration: status.ObservedGeneration,
		Reason: why.Reason, Message: conversation.Clip(why.Message, maxMessage),
	}
	if holds {
		condition.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&status.Conditions, condition)
}

// SetWhile sets a condition that is present only while it holds.
func SetWhile(status *v1alpha1.CommonStatus, kind string, holds bool, why conversation.Problem) {
	if holds {
		Set(status, kind, true, why)
	} else {
		meta.RemoveStatusCondition(&status.Conditions, kind)
	}
}

// ReadyOf gives the Ready condition, or an empty one.
func ReadyOf(status *v1alpha1.CommonStatus) metav1.Condition {
	if ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady); ready != nil {
		return *ready
	}
	return metav1.Condition{}
}

// Behind gives the state of an object that waits behind an obstacle.
func Behind(obstacle conversation.Obstacle) State {
	if obstacle.Stalls {
		return Stalled
	}
	return Waiting
}
