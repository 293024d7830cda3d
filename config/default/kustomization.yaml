# Bobbin with the chart's default values, in the namespace bobbin-system.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespace.yaml, ../crd, ../rbac, ../policy, ../manager]
configurations: [image_fields.yaml]
patches:
- target: {kind: CustomResourceDefinition}
  patch: |
    kind: CustomResourceDefinition
    metadata:
      name: all
      annotations:
        helm.sh/resource-policy: keep
        kustomize.toolkit.fluxcd.io/prune: disabled
        argocd.argoproj.io/sync-options: Prune=false,Delete=false
