package provider

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/controllers/provider/podspec"
)

// guard makes what must exist beside a Provider's pods. No pod starts without its NetworkPolicy.
func (p *pass) guard(ctx context.Context) {
	if !p.mayCreate() && p.blocked.Reason == "" {
		return
	}
	meta := podspec.OwnedMeta(p.provider, "bobbin-"+p.key.Name)
	network := &networkingv1.NetworkPolicy{ObjectMeta: *meta.DeepCopy()}
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: *meta.DeepCopy()}
	reader := &corev1.ServiceAccount{
		ObjectMeta:                   metav1.ObjectMeta{Namespace: p.key.Namespace, Name: v1alpha1.ReaderServiceAccount},
		AutomountServiceAccountToken: new(false),
	}
	err := errors.Join(
		p.ensure(ctx, network, func() {
			network.OwnerReferences = meta.OwnerReferences
			network.Spec = podspec.NetworkPolicy(p.provider, p.Manager)
		}),
		p.ensure(ctx, budget, func() {
			budget.OwnerReferences = meta.OwnerReferences
			budget.Spec = podspec.DisruptionBudget(p.provider)
		}),
		// It has no owner, so that timelines stay readable after the last Provider is gone.
		p.ensure(ctx, reader, func() {}),
	)
	if err != nil {
		p.refuse(err)
	}
}

// ensure takes a clash with its own earlier write as success. The watch brings another pass.
func (p *pass) ensure(ctx context.Context, object client.Object, set func()) error {
	_, err := controllerutil.CreateOrUpdate(ctx, p.Client, object, func() error { set(); return nil })
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreAlreadyExists(err)
}
