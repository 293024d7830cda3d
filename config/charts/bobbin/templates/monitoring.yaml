{{- range $value, $file := dict "serviceMonitor" "service_monitor.yaml" "rules" "rules.yaml" }}
{{- if get $.Values.monitoring $value }}
{{- $object := print "files/monitoring/" $file | $.Files.Get | fromYaml }}
---
{{ dict "metadata" (dict "namespace" $.Release.Namespace "labels" $.Values.monitoring.labels) | mergeOverwrite $object | toYaml }}
{{- end }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: bobbin-dashboard
  namespace: {{ quote .Release.Namespace }}
  labels: {grafana_dashboard: "1"}
data:
  bobbin.json: {{ .Files.Get "files/monitoring/dashboard.json" | toJson }}
{{- end }}
