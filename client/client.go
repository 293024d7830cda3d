// Package client starts Threads, appends entries to them and answers Interactions. Every change is an
// ordinary write to the Kubernetes API, so RBAC and admission treat the CLI, the page and a controller alike.
package client

import (
	"context"
	"fmt"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/timeline/api"
)

// History reads what the store has of a Thread. Append asks it which entries have ended, when a Thread
// is so full that some must be removed.
type History interface {
	Stored(ctx context.Context, namespace, thread string) (api.Thread, error)
}

// Client acts as one user. It is safe for concurrent use.
type Client struct {
	objects kube.Client
	history History

	mu   sync.Mutex
	user string
}

// New returns a Client that writes as fieldManager. That name must not start with "kubectl", since
// appliers remove the entries of such managers. objects should read from the API server and not from a
// cache, or Append may give up on a Thread that has just changed.
func New(objects kube.Client, fieldManager string, history History) *Client {
	return &Client{objects: kube.WithFieldOwner(objects, fieldManager), history: history}
}

// User returns the name that admission expects in "by". Only the first successful call makes a request.
func (c *Client) User(ctx context.Context) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.user == "" {
		review := &authenticationv1.SelfSubjectReview{}
		if err := c.objects.Create(ctx, review); err != nil {
			return "", fmt.Errorf("asking the cluster who you are: %w", err)
		}
		c.user = review.Status.UserInfo.Username
	}
	return c.user, nil
}
