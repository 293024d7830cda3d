apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bobbin-manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bobbin-manager}
subjects:
- {kind: ServiceAccount, name: bobbin-manager, namespace: bobbin-system}
