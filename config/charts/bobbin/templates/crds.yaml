{{- /* CRDs are templates, since Helm never upgrades those in crds/. */}}
{{- range $path, $_ := .Files.Glob "files/crd/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata "annotations" (merge (include "bobbin.keep" $ | fromYaml) $crd.metadata.annotations) }}
---
{{ toYaml $crd }}
{{- end }}
