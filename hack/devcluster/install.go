package devcluster

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// install applies the shipped RBAC and admission policies.
func (c *Cluster) install(ctx context.Context) error {
	if c.opts.NoBobbin {
		return nil
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: SystemNamespace}}
	if _, err := c.Clientset.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil {
		return fmt.Errorf("creating the namespace %s: %w", SystemNamespace, err)
	}
	var files []string
	for _, dir := range []string{"policy", "rbac"} {
		found, err := filepath.Glob(filepath.Join(c.Root, "config", dir, "*.yaml"))
		if err != nil {
			return err
		}
		for _, file := range found {
			if filepath.Base(file) != "kustomization.yaml" {
				files = append(files, file)
			}
		}
	}
	return c.ApplyFiles(ctx, files...)
}

// ApplyFiles applies manifests on the server side. Objects with no namespace go to "default".
func (c *Cluster) ApplyFiles(ctx context.Context, files ...string) error {
	args := []string{"apply", "--server-side"}
	for _, file := range files {
		args = append(args, "--filename", file)
	}
	if output, err := c.Kubectl(ctx, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("kubectl apply: %w\n%s", err, output)
	}
	return nil
}

// NewNamespace makes a namespace with a fresh name that enforces the "restricted" Pod Security
// level, and waits until it can take pods.
func (c *Cluster) NewNamespace(ctx context.Context) (string, error) {
	namespace, err := c.Clientset.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "test-", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("creating a namespace: %w", err)
	}
	return namespace.Name, c.waitForNamespace(ctx, namespace.Name)
}

func (c *Cluster) waitForNamespace(ctx context.Context, name string) error {
	err := poll(ctx, func() error {
		_, accountErr := c.Clientset.CoreV1().ServiceAccounts(name).Get(ctx, "default", metav1.GetOptions{})
		_, rootErr := c.Clientset.CoreV1().ConfigMaps(name).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{})
		return errors.Join(accountErr, rootErr)
	})
	if err != nil {
		return fmt.Errorf("waiting for namespace %s: %w\n%s", name, err, logTail(c.path("kube-controller-manager.log")))
	}
	return nil
}
