package intent

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Namespaces finds the UIDs of namespaces, which tell one from an earlier one of the same name.
type Namespaces struct {
	reader client.Reader
	known  *lru.Cache
}

// NewNamespaces reads through a client that has no cache of namespaces.
func NewNamespaces(reader client.Reader) *Namespaces { return &Namespaces{reader, lru.New(4096)} }

// UID gives that of an object's namespace. An object cannot outlive its namespace, so the answer for
// one object never changes.
func (n *Namespaces) UID(ctx context.Context, object client.Object) (string, error) {
	if uid, ok := n.known.Get(object.GetUID()); ok {
		return uid.(string), nil
	}
	namespace := &corev1.Namespace{}
	if err := n.reader.Get(ctx, client.ObjectKey{Name: object.GetNamespace()}, namespace); err != nil {
		return "", fmt.Errorf("reading namespace %s: %w", object.GetNamespace(), err)
	}
	n.known.Add(object.GetUID(), string(namespace.UID))
	return string(namespace.UID), nil
}
