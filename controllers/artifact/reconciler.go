// Package artifact reconciles BridgeArtifacts: it fetches their bytes, checks them and caches them.
package artifact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/artifact"
	"bobbin.dev/bobbin/controllers/conditions"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/store"
)

// +kubebuilder:rbac:groups=bobbin.dev,resources=bridgeartifacts,verbs=get;list;watch
// +kubebuilder:rbac:groups=bobbin.dev,resources=bridgeartifacts/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=secrets;configmaps,verbs=get
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// The manager watches neither ConfigMaps nor Secrets, so a source that was wrong is asked again.
const (
	retryConfigMap = 5 * time.Second
	retryRemote    = 5 * time.Minute
)

// Reconciler reconciles BridgeArtifacts.
type Reconciler struct {
	client.Client
	Recorder events.EventRecorder
	// Cache holds files while they are checked, and Store those that pods may get.
	Cache *artifact.Cache
	Store *store.Store

	backoff workqueue.TypedRateLimiter[ctrl.Request]
}

// SetupWithManager registers the reconciler.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	r.backoff = workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](250*time.Millisecond, retryRemote)
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.BridgeArtifact{}, builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))).
		WithOptions(controller.Options{MaxConcurrentReconciles: 8}).
		Complete(r)
}

// Reconcile makes sure that the store has the bytes that the spec names.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	object := &v1alpha1.BridgeArtifact{}
	if err := r.Get(ctx, req.NamespacedName, object); err != nil {
		r.backoff.Forget(req)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	status := object.Status.DeepCopy()
	verified, err := r.fetch(ctx, object)
	state, why := judge(err)
	var result ctrl.Result
	switch {
	case err == nil:
		r.backoff.Forget(req)
		status.Verified = verified
		why.Message = fmt.Sprintf("%d bytes match %s", verified.ByteLength, verified.Digest)
	case object.Spec.Source.ConfigMap != nil:
		result.RequeueAfter = min(r.backoff.When(req), retryConfigMap)
	case state == conditions.Stalled:
		result.RequeueAfter = retryRemote
	default:
		result.RequeueAfter = r.backoff.When(req)
	}
	// An error's text can hold a port that differs each time, and must not cause a write each time.
	if before := conditions.ReadyOf(&object.Status.CommonStatus); state == conditions.Waiting && before.Reason == why.Reason && before.ObservedGeneration == object.Generation {
		return result, nil
	}
	conditions.Summarise(&status.CommonStatus, object.Generation, state, why)
	if equality.Semantic.DeepEqual(status, &object.Status) {
		return result, nil
	}
	kind := corev1.EventTypeWarning
	if err == nil {
		kind = corev1.EventTypeNormal
	}
	r.Recorder.Eventf(object, nil, kind, why.Reason, "Fetch", "%s", conditions.Note(why.Message))
	return result, conditions.PatchStatus(ctx, r.Client, "BridgeArtifact", object, status)
}

func (r *Reconciler) fetch(ctx context.Context, object *v1alpha1.BridgeArtifact) (*v1alpha1.VerifiedArtifact, error) {
	spec := object.Spec
	digest, err := artifact.NormalizeDigest(spec.Digest)
	if err != nil {
		return nil, err
	}
	verified := &v1alpha1.VerifiedArtifact{
		Digest: digest, PluginID: spec.PluginID, Runtime: spec.Runtime, Platform: spec.Platform,
		ExtensionKinds: spec.ExtensionKinds, Icons: slices.Sorted(maps.Keys(spec.Icons)),
	}
	if err := checkDeclaration(spec, verified); err != nil {
		return nil, fmt.Errorf("%w: %w", errInvalidDeclaration, err)
	}
	_, err = r.Store.Blob(ctx, digest)
	stored := err == nil
	if !stored && !errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("looking for the artifact in the store: %w", err)
	}
	// Bytes that were verified stay so, whatever has become of their source.
	if known := object.Status.Verified; known != nil && known.Digest == digest && cmp.Or(spec.ByteLength, known.ByteLength) == known.ByteLength && stored {
		verified.ByteLength = known.ByteLength
		return verified, nil
	}
	source, err := r.source(ctx, object.Namespace, spec.Source)
	if err != nil {
		return nil, err
	}
	verified.ByteLength, err = r.Cache.Ensure(ctx, artifact.Want{Digest: digest, ByteLength: spec.ByteLength}, source)
	if err != nil || stored {
		return verified, err
	}
	file, err := r.Cache.Open(digest)
	if err != nil {
		return nil, fmt.Errorf("reading the checked artifact: %w", err)
	}
	defer file.Close()
	return verified, r.Store.PutBlob(ctx, digest, file)
}

func judge(err error) (conditions.State, conversation.Problem) {
	if err == nil {
		return conditions.Ready, conversation.Problem{Reason: "Verified"}
	}
	state := conditions.Waiting
	why := conversation.Problem{Reason: "FetchFailed", Message: err.Error()}
	if artifact.IsPermanent(err) {
		state = conditions.Stalled
	}
	if mismatch, ok := errors.AsType[*artifact.MismatchError](err); ok && mismatch.WrongDigest() {
		why.Reason = "DigestMismatch"
	} else if ok {
		why.Reason = "LengthMismatch"
	} else if errors.Is(err, errInvalidDeclaration) {
		state = conditions.Stalled
		why.Reason = "InvalidDeclaration"
	} else if errors.Is(err, errSourceNotFound) {
		why.Reason = "SourceNotFound"
	}
	return state, why
}
