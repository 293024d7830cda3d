package node

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// environment resolves a container's variables. Paths are rewritten before references are expanded,
// so that no value is rewritten twice, and a Secret's never is.
func (w *worker) environment(ctx context.Context, spec corev1.Container, mounts mounts) (map[string]string, error) {
	env := map[string]string{}
	for _, from := range spec.EnvFrom {
		var data map[string]string
		var err error
		if ref := from.SecretRef; ref != nil {
			data, err = w.secret(ctx, ref.Name, ref.Optional)
		} else if ref := from.ConfigMapRef; ref != nil {
			data, err = w.configMap(ctx, ref.Name, ref.Optional)
		}
		if err != nil {
			return nil, err
		}
		for key, value := range data {
			if from.SecretRef == nil {
				value = mounts.rewrite(value)
			}
			env[from.Prefix+key] = value
		}
	}
	for _, v := range spec.Env {
		if v.ValueFrom == nil {
			env[v.Name] = expand(mounts.rewrite(v.Value), env)
			continue
		}
		value, found, err := w.valueFrom(ctx, v.ValueFrom, mounts)
		if err != nil {
			return nil, err
		}
		if found {
			env[v.Name] = value
		}
	}
	return env, nil
}

func (w *worker) valueFrom(ctx context.Context, from *corev1.EnvVarSource, mounts mounts) (value string, found bool, err error) {
	var data map[string]string
	switch {
	case from.FieldRef != nil:
		return w.field(from.FieldRef.FieldPath), true, nil
	case from.SecretKeyRef != nil:
		ref := from.SecretKeyRef
		data, err = w.secret(ctx, ref.Name, ref.Optional)
		value, found = data[ref.Key]
		if err == nil && !found && !ptr.Deref(ref.Optional, false) {
			err = fmt.Errorf("couldn't find key %s in Secret %s/%s", ref.Key, w.namespace, ref.Name)
		}
		return value, found, err
	case from.ConfigMapKeyRef != nil:
		ref := from.ConfigMapKeyRef
		data, err = w.configMap(ctx, ref.Name, ref.Optional)
		value, found = data[ref.Key]
		if err == nil && !found && !ptr.Deref(ref.Optional, false) {
			err = fmt.Errorf("couldn't find key %s in ConfigMap %s/%s", ref.Key, w.namespace, ref.Name)
		}
		return mounts.rewrite(value), found, err
	}
	return "", false, nil
}

// secret reads from the API server, since a cache may lag behind the pod that needs it.
func (w *worker) secret(ctx context.Context, name string, optional *bool) (map[string]string, error) {
	secret, err := w.node.client.CoreV1().Secrets(w.namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, sourceError(err, "secret", name, optional)
	}
	return asText(secret.Data), nil
}

func (w *worker) configMap(ctx context.Context, name string, optional *bool) (map[string]string, error) {
	configMap, err := w.node.client.CoreV1().ConfigMaps(w.namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, sourceError(err, "configmap", name, optional)
	}
	data := asText(configMap.BinaryData)
	maps.Copy(data, configMap.Data)
	return data, nil
}

func sourceError(err error, kind, name string, optional *bool) error {
	switch {
	case !apierrors.IsNotFound(err):
		return err
	case ptr.Deref(optional, false):
		return nil
	}
	return fmt.Errorf("%s %q not found", kind, name)
}

func asText(data map[string][]byte) map[string]string {
	text := make(map[string]string, len(data))
	for key, value := range data {
		text[key] = string(value)
	}
	return text
}

// field reads a downward API field, whose path the API server has validated.
func (w *worker) field(path string) string {
	path, key, keyed := strings.Cut(strings.TrimSuffix(path, "']"), "['")
	entries := w.pod.Labels
	switch path {
	case "metadata.name":
		return w.name
	case "metadata.namespace":
		return w.namespace
	case "metadata.uid":
		return string(w.pod.UID)
	case "spec.nodeName":
		return Name
	case "spec.serviceAccountName":
		return w.pod.Spec.ServiceAccountName
	case "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs":
		return address
	case "metadata.annotations":
		entries = w.pod.Annotations
	}
	if keyed {
		return entries[key]
	}
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		lines = append(lines, fmt.Sprintf("%s=%q", key, entries[key]))
	}
	return strings.Join(lines, "\n")
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand follows Kubernetes: $(NAME) is replaced if NAME is defined, and $$ is a $.
func expand(text string, env map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		if ref == "$$" {
			return "$"
		}
		if value, defined := env[ref[2:len(ref)-1]]; defined {
			return value
		}
		return ref
	})
}
