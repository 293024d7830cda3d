# Threads have a Kustomization of their own, since one that runs or waits for a person is not healthy yet.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: threads-shop
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./threads/shop
  targetNamespace: agents-shop
  interval: 10m
  retryInterval: 1m
  prune: true
