apiVersion: v1
kind: Namespace
metadata:
  name: bobbin-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
  # Deleting it would delete the store.
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
