{{- define "voxroute.peer" -}}
- podSelector:
    matchLabels:
      {{- include "voxroute.selector" (first .) | nindent 6 }}
      app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- range $component := list "router" "backend" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "voxroute.name" $ }}-{{ $component }}
  labels: {{- include "voxroute.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "voxroute.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $component }}
  policyTypes: [Ingress{{ if $policy.restrictEgress }}, Egress{{ end }}]
  ingress:
    {{- if eq $component "router" }}
    - ports: [{port: 50051}, {port: 8080}]
      {{- with $policy.clients }}
      from:
        {{- include "voxroute.peer" (list $ "test") | nindent 8 }}
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- if ($.Values.wyoming).enabled }}
    - ports: [{port: 10200}]
      {{- with $.Values.wyoming.clients | default $policy.clients }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
    {{- else }}
    - ports: [{port: 50051}]
      from: {{- include "voxroute.peer" (list $ "router") | nindent 8 }}
    {{- end }}
    - ports: [{port: 9090}]
      {{- with $policy.scrapers }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
  {{- if $policy.restrictEgress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- if include "voxroute.onOpenShift" $ }}
    {{- /* A policy sees the DNS Pods' own port, and not their Service's. */}}
    - ports: [{port: 5353, protocol: UDP}, {port: 5353, protocol: TCP}]
    {{- end }}
    {{- if eq $component "router" }}
    - ports: [{port: 50051}]
      to: {{- include "voxroute.peer" (list $ "backend") | nindent 8 }}
    {{- end }}
    {{- with $policy.egress }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- end }}
{{- end }}
{{- end }}
