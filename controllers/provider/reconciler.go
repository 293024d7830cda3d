// Package provider reconciles Providers: their rollout, their pods and claims, and their status.
package provider

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/controllers/assembler"
	"bobbin.dev/bobbin/controllers/conditions"
	"bobbin.dev/bobbin/controllers/intent"
	"bobbin.dev/bobbin/controllers/provider/podspec"
	"bobbin.dev/bobbin/fleet"
	"bobbin.dev/bobbin/fleet/pool"
)

// +kubebuilder:rbac:groups=bobbin.dev,resources=providers,verbs=get;list;watch
// +kubebuilder:rbac:groups=bobbin.dev,resources=providers/status,verbs=patch
// +kubebuilder:rbac:groups=bobbin.dev,resources=providers/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=get;list;watch;create
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;update

// Reconciler reconciles Providers. It also runs for one that is gone, to free its claims in time.
type Reconciler struct {
	client.Client
	Recorder   events.EventRecorder
	Assembler  *assembler.Assembler
	Claims     *fleet.Claims
	Pools      *pool.Pools
	Troubles   *pool.Troubles
	Clock      clock.PassiveClock
	Manager    podspec.Manager
	Namespaces *intent.Namespaces
	// Wakes carries the pools' requests for a reconcile.
	Wakes source.Source

	memories memories
}

// SetupWithManager registers the reconciler.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	byLabel := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []ctrl.Request {
		return []ctrl.Request{{NamespacedName: types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetLabels()[v1alpha1.LabelProvider]}}}
	})
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.Provider{}, builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))).
		Watches(&v1alpha1.BridgeArtifact{}, handler.EnqueueRequestsFromMapFunc(r.providersOf)).
		Watches(&corev1.Pod{}, byLabel).
		Watches(&corev1.PersistentVolumeClaim{}, byLabel).
		Owns(&networkingv1.NetworkPolicy{}).
		Owns(&policyv1.PodDisruptionBudget{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(r.Wakes).
		WithOptions(controller.Options{MaxConcurrentReconciles: 4, RateLimiter: conditions.Retries()}).
		Complete(r)
}

func (r *Reconciler) providersOf(ctx context.Context, artifact client.Object) (requests []ctrl.Request) {
	providers := &v1alpha1.ProviderList{}
	if err := r.List(ctx, providers, client.InNamespace(artifact.GetNamespace())); err != nil {
		return nil
	}
	for _, provider := range providers.Items {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&provider)})
	}
	return requests
}

// Reconcile brings a Provider's pods in line with its spec and with the work that waits.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	if err := r.Claims.Load(ctx); err != nil {
		return ctrl.Result{}, err
	}
	pass, err := r.observe(ctx, req.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	if pass.provider != nil {
		if err := errors.Join(pass.readInputs(ctx), pass.rollOut(ctx)); err != nil {
			return ctrl.Result{}, fmt.Errorf("deciding what the pool runs: %w", err)
		}
		pass.guard(ctx)
	}
	// Drivers hear of a drain first, since its pod can be deleted only after their answer.
	pass.makePlan()
	pass.inform()
	err = pass.carryOut(ctx)
	err = errors.Join(err, pass.labelPods(ctx), pass.report(ctx))
	if err != nil {
		return ctrl.Result{}, err
	}
	if pass.again.IsZero() {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{RequeueAfter: max(pass.again.Sub(r.Clock.Now()), time.Millisecond)}, nil
}
