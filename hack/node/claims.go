package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
)

func (n *Node) addStorageClass(ctx context.Context) error {
	_, err := n.client.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: "standard", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner: "bobbin.dev/folder",
	}, metav1.CreateOptions{})
	return ignore(err, apierrors.IsAlreadyExists)
}

func volumeName(claim *corev1.PersistentVolumeClaim) string { return "pvc-" + string(claim.UID) }

func (n *Node) claimDir(claim *corev1.PersistentVolumeClaim) string {
	return filepath.Join(n.scratch, "claims", volumeName(claim))
}

func (n *Node) claimChanged(ctx context.Context, claim *corev1.PersistentVolumeClaim, gone bool) {
	switch {
	case gone:
		n.retry(ctx, "removing a volume", func(ctx context.Context) error { return n.reclaim(ctx, claim) })
	case claim.Status.Phase != corev1.ClaimBound:
		n.retry(ctx, "provisioning a volume", func(ctx context.Context) error {
			return ignore(n.provision(ctx, claim.Namespace, claim.Name), apierrors.IsNotFound)
		})
	}
}

func (n *Node) provisionAll(ctx context.Context) {
	claims, _ := n.claims.List(labels.Everything()) // A cache's List does not fail.
	for _, claim := range claims {
		n.claimChanged(ctx, claim, false)
	}
}

// provision binds a claim to a new folder. As in any cluster, a claim of a missing class stays Pending.
func (n *Node) provision(ctx context.Context, namespace, name string) error {
	claims := n.client.CoreV1().PersistentVolumeClaims(namespace)
	claim, err := claims.Get(ctx, name, metav1.GetOptions{})
	if err != nil || claim.Status.Phase == corev1.ClaimBound || claim.DeletionTimestamp != nil {
		return err
	}
	class := ptr.Deref(claim.Spec.StorageClassName, "")
	if class != "" {
		if _, err := n.client.StorageV1().StorageClasses().Get(ctx, class, metav1.GetOptions{}); err != nil {
			return fmt.Errorf("reading the storage class %s: %w", class, err)
		}
	}
	if err := os.MkdirAll(n.claimDir(claim), 0o700); err != nil {
		return err
	}
	if claim.Spec.VolumeName == "" {
		if err := n.createVolume(ctx, claim, class); err != nil {
			return err
		}
		claim.Spec.VolumeName = volumeName(claim)
		claim, err = claims.Update(ctx, claim, metav1.UpdateOptions{})
		if err != nil {
			return fmt.Errorf("binding a claim: %w", err)
		}
	}
	claim.Status = corev1.PersistentVolumeClaimStatus{
		Phase: corev1.ClaimBound, AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests,
	}
	_, err = claims.UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	return err
}

func (n *Node) createVolume(ctx context.Context, claim *corev1.PersistentVolumeClaim, class string) error {
	volumes := n.client.CoreV1().PersistentVolumes()
	_, err := volumes.Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: volumeName(claim)},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      claim.Spec.Resources.Requests,
			AccessModes:                   claim.Spec.AccessModes,
			StorageClassName:              class,
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			ClaimRef:                      &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource:        corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: n.claimDir(claim)}},
		},
	}, metav1.CreateOptions{})
	if ignore(err, apierrors.IsAlreadyExists) != nil {
		return err
	}
	_, err = volumes.Patch(ctx, volumeName(claim), types.MergePatchType, []byte(`{"status":{"phase":"Bound"}}`), metav1.PatchOptions{}, "status")
	return err
}

func (n *Node) reclaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	volumes := n.client.CoreV1().PersistentVolumes()
	name := volumeName(claim)
	_, err := volumes.Patch(ctx, name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	if err == nil {
		err = volumes.Delete(ctx, name, metav1.DeleteOptions{})
	}
	return errors.Join(ignore(err, apierrors.IsNotFound), RemoveAll(n.claimDir(claim)))
}

// retry repeats an action, for about half a minute, until it works.
func (n *Node) retry(ctx context.Context, what string, action func(context.Context) error) {
	backoff := wait.Backoff{Duration: 5 * time.Millisecond, Factor: 2, Steps: 13}
	_ = wait.ExponentialBackoffWithContext(ctx, backoff, func(ctx context.Context) (bool, error) {
		err := action(ctx)
		if ignore(err, apierrors.IsConflict) != nil {
			n.opts.Log.Error(err, what)
		}
		return err == nil, nil
	})
}

// RemoveAll is os.RemoveAll for trees that may hold read-only folders, as Go's module cache does.
func RemoveAll(dir string) error {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
