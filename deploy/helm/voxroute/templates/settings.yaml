{{- range $w := include "voxroute.workloads" . | fromJsonArray }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $w.name }}
  labels: {{- include "voxroute.workloadLabels" (list $ $w) | nindent 4 }}
data:
  voxroute.yaml: | {{- include "voxroute.settings" (list $ $w) | nindent 4 }}
{{- end }}
