{{- range $w := include "voxroute.workloads" . | fromJsonArray }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $w.name }}
  labels: {{- include "voxroute.workloadLabels" (list $ $w) | nindent 4 }}
spec:
  maxUnavailable: {{ $w.disruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "voxroute.workloadSelector" (list $ $w) | nindent 6 }}
{{- end }}
