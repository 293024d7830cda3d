{{- define "tenant.namespace" -}}
{{ .Values.namespace.name | default .Release.Name | quote }}
{{- end }}
