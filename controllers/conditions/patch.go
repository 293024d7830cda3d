package conditions

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
)

// PatchStatus replaces an object's whole status. Each status has one writer, so nothing is merged, and
// a change to the spec meanwhile is no conflict. A later object of the same name is left alone.
func PatchStatus(ctx context.Context, c client.Client, kind string, object metav1.Object, status any) error {
	patch, err := json.Marshal([]map[string]any{
		{"op": "test", "path": "/metadata/uid", "value": object.GetUID()},
		{"op": "add", "path": "/status", "value": status},
	})
	if err != nil {
		return fmt.Errorf("encoding the status of %s %s: %w", kind, object.GetName(), err)
	}
	// Asking for metadata alone spares both sides the encoding of the answer.
	target := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName()}}
	target.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
	if err := c.Status().Patch(ctx, target, client.RawPatch(types.JSONPatchType, patch)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("writing the status of %s %s: %w", kind, object.GetName(), err)
	}
	return nil
}
