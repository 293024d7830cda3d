{{- if .Values.namespace.create }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ include "tenant.namespace" . }}
  labels: {{ mergeOverwrite (dict "pod-security.kubernetes.io/enforce" "restricted") .Values.namespace.labels | toJson }}
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end }}
{{- with .Values.quota }}
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: bobbin
  namespace: {{ include "tenant.namespace" $ }}
spec:
  hard:
    {{- range $resource, $limit := . }}
    {{ $resource }}: {{ toJson $limit | trimAll "\"" | quote }}
    {{- end }}
{{- end }}
{{- $roles := dict "viewers" "viewer" "timelineReaders" "timeline-reader" "threadEditors" "thread-editor" "approvers" "approver" "providerAdmins" "provider-admin" }}
{{- range $key, $subjects := .Values.access }}
{{- if $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: bobbin-{{ get $roles $key }}
  namespace: {{ include "tenant.namespace" $ }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bobbin-{{ get $roles $key }}}
subjects:
{{- range $subjects }}
- {{ eq .kind "ServiceAccount" | ternary (dict) (dict "apiGroup" "rbac.authorization.k8s.io") | merge (deepCopy .) | toJson }}
{{- end }}
{{- end }}
{{- end }}
