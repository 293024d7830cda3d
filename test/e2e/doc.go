// Package e2e installs a release with its Helm chart, and tests it on a real kubelet. Its tests need
// the build tag e2e.
//
// By default it boots the QEMU guest of hack/guest. With E2E_REGISTRY set, it uses the cluster that
// KUBECONFIG names, which must be a disposable one with amd64 nodes and a default StorageClass.
// E2E_PUSH_TO is that registry's name on this machine, if it differs, and E2E_POSTGRES_DSN an empty
// database that the pods can reach.
package e2e
