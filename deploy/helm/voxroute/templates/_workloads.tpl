{{/*
A workload is the router or a backend pool: its values merged over `defaults`, with `name`,
`selector` (its own labels), `pool` (on backends) and `path` (in the values, for messages).
These give JSON.
*/}}

{{- define "voxroute.router" -}}
{{- $labels := dict "app.kubernetes.io/component" "router" }}
{{- $own := dict "name" (print (include "voxroute.name" .) "-router") "path" "router" "selector" $labels }}
{{- mergeOverwrite (deepCopy .Values.defaults) (deepCopy .Values.router) $own | toJson }}
{{- end }}

{{- define "voxroute.pools" -}}
{{- $pools := list }}
{{- range $key, $values := .Values.backends }}
  {{- if dig "enabled" true $values }}
    {{- $labels := dict "app.kubernetes.io/component" "backend" "voxroute/pool" $key }}
    {{- $own := dict "name" (print (include "voxroute.name" $) "-" $key) "path" (print "backends." $key) "selector" $labels "pool" $key }}
    {{- $pools = append $pools (mergeOverwrite (deepCopy $.Values.defaults) (deepCopy $values) $own) }}
  {{- end }}
{{- end }}
{{- toJson $pools }}
{{- end }}

{{- define "voxroute.workloads" -}}
{{- prepend (include "voxroute.pools" . | fromJsonArray) (include "voxroute.router" . | fromJson) | toJson }}
{{- end }}

{{/* These two take (list $ WORKLOAD), and give YAML. */}}

{{- define "voxroute.workloadSelector" -}}
{{ include "voxroute.selector" (first .) }}
{{ toYaml (last .).selector }}
{{- end }}

{{- define "voxroute.workloadLabels" -}}
{{ include "voxroute.labels" (first .) }}
{{ toYaml (last .).selector }}
{{- end }}
