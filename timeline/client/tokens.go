package client

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/timeline/api"
)

// tokenLife is the shortest life that Kubernetes grants a token.
const tokenLife = 10 * time.Minute

// ErrNoReader says that a namespace has had no Provider, and so has no timeline.
var ErrNoReader = &Error{http.StatusNotFound, "it lacks the ServiceAccount " + v1alpha1.ReaderServiceAccount + ", which comes with its first Provider"}

type token struct {
	value   string
	renewAt time.Time
}

// tokens holds a reader's token for each namespace.
type tokens struct {
	cluster     kubernetes.Interface
	byNamespace sync.Map
}

func (t *tokens) get(ctx context.Context, namespace string) (string, error) {
	if known, ok := t.byNamespace.Load(namespace); ok && time.Now().Before(known.(token).renewAt) {
		return known.(token).value, nil
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		Audiences: []string{api.Audience}, ExpirationSeconds: new(int64(tokenLife.Seconds())),
	}}
	request, err := t.cluster.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, v1alpha1.ReaderServiceAccount, request, metav1.CreateOptions{})
	switch {
	case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
		return "", &Error{http.StatusForbidden, fmt.Sprintf(
			"you may not read timelines in the namespace %s; the role bobbin-timeline-reader allows it: %v", namespace, err)}
	case apierrors.IsNotFound(err):
		return "", fmt.Errorf("the namespace %s has no timelines: %w", namespace, ErrNoReader)
	case err != nil:
		return "", err
	}
	t.byNamespace.Store(namespace, token{request.Status.Token, time.Now().Add(tokenLife / 2)})
	return request.Status.Token, nil
}

func (t *tokens) forget(namespace string) { t.byNamespace.Delete(namespace) }
