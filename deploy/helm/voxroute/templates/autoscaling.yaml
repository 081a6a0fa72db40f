{{- range $w := include "voxroute.workloads" . | fromJsonArray }}
{{- with $w.autoscaling }}
{{- if hasPrefix "hpa-" .mode }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $w.name }}
  labels: {{- include "voxroute.workloadLabels" (list $ $w) | nindent 4 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $w.name }}}
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    {{- if eq .mode "hpa-cpu" }}
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ round (mulf .target 100) 0 }}}
    {{- else }}
    - type: Pods
      pods:
        metric: {name: voxroute_saturation}
        target: {type: AverageValue, averageValue: {{ round (mulf .target 1000) 0 }}m}
    {{- end }}
{{- else if eq .mode "keda" }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $w.name }}
  labels: {{- include "voxroute.workloadLabels" (list $ $w) | nindent 4 }}
spec:
  scaleTargetRef: {name: {{ $w.name }}}
  minReplicaCount: {{ .minReplicas }}
  maxReplicaCount: {{ .maxReplicas }}
  triggers:
    - type: prometheus
      metricType: AverageValue
      metadata:
        serverAddress: {{ quote $.Values.monitoring.prometheusUrl }}
        query: sum(avg_over_time(voxroute_saturation{namespace="{{ $.Release.Namespace }}",service="{{ $w.name }}"}[1m]))
        threshold: {{ quote .target }}
        {{- /* A missing series is a fault, and no reason to scale down. */}}
        ignoreNullValues: "false"
{{- end }}
{{- end }}
{{- end }}
