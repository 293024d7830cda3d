package cluster

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
)

// Pause sets spec.suspend or spec.archived. The API server refuses if another manager, such as a
// GitOps tool, has set that field otherwise.
func (c *Cluster) Pause(ctx context.Context, thread *v1alpha1.Thread, field string, force bool) error {
	if field == "suspend" && (thread.Spec.Suspend || thread.Spec.Archived) || thread.Spec.Archived {
		return nil
	}
	return c.own(ctx, thread, map[string]any{field: true}, force)
}

// Resume clears both fields, and then gives them up, so that the manifest can set them later.
func (c *Cluster) Resume(ctx context.Context, thread *v1alpha1.Thread, force bool) error {
	if !thread.Spec.Suspend && !thread.Spec.Archived {
		return nil
	}
	if err := c.own(ctx, thread, map[string]any{"suspend": false, "archived": false}, force); err != nil {
		return err
	}
	return c.own(ctx, thread, nil, false)
}

func (c *Cluster) own(ctx context.Context, thread *v1alpha1.Thread, spec map[string]any, force bool) error {
	object := &unstructured.Unstructured{Object: map[string]any{}}
	if spec != nil {
		object.Object["spec"] = spec
	}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Thread"))
	object.SetNamespace(thread.Namespace)
	object.SetName(thread.Name)
	object.SetUID(thread.UID)
	err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(v1alpha1.FieldManagerCLI), &client.ApplyOptions{Force: &force})
	if apierrors.IsConflict(err) {
		return fmt.Errorf("%w; change it where the Thread is defined, or use --force", err)
	}
	return err
}
