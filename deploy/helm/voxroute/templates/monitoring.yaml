{{- $name := include "voxroute.name" . }}
{{- $labels := mergeOverwrite (include "voxroute.labels" . | fromYaml) .Values.monitoring.labels }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "voxroute.selector" . | nindent 6 }}
  endpoints:
    - port: admin
      interval: 15s
      {{- /* The alerts and the dashboard go by these two labels. */}}
      relabelings:
        - sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
          targetLabel: component
          action: replace
        - sourceLabels: [__meta_kubernetes_pod_label_voxroute_pool]
          targetLabel: pool
          action: replace
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  labels: {{- toYaml $labels | nindent 4 }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  labels: {{- merge (dict) $labels (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data:
  voxroute.json: | {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
