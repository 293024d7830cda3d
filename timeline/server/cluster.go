package server

import (
	"context"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/timeline/api"
)

// Cluster holds the Kubernetes clients with which the server reviews tokens and finds Threads.
type Cluster struct {
	Writer client.Writer
	// Reader must have no cache. One that lags would give a new Thread's name to a deleted one's record.
	Reader client.Reader
}

// review gives the name of a token's user, or "" if it is not a valid token for this API.
func (c Cluster) review(ctx context.Context, token string) (string, error) {
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: []string{api.Audience}}}
	err := c.Writer.Create(ctx, review)
	if err != nil || !review.Status.Authenticated || !slices.Contains(review.Status.Audiences, api.Audience) {
		return "", err
	}
	return review.Status.User.Username, nil
}

func (c Cluster) namespace(ctx context.Context, name string) (*corev1.Namespace, error) {
	namespace := &corev1.Namespace{}
	return namespace, c.Reader.Get(ctx, client.ObjectKey{Name: name}, namespace)
}

// threadUID is empty if there is no such Thread, or the manager does not serve its namespace.
func (c Cluster) threadUID(ctx context.Context, namespace, name string) (string, error) {
	thread := &metav1.PartialObjectMetadata{}
	thread.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Thread"))
	err := c.Reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, thread)
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return "", nil
	}
	return string(thread.UID), err
}
