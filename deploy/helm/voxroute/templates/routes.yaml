{{- range $protocol, $port := dict "grpc" 50051 "http" 8080 }}
{{- with (get $.Values.gateway $protocol).host }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: {{ upper $protocol }}Route
metadata:
  name: {{ include "voxroute.name" $ }}
  labels: {{- include "voxroute.labels" $ | nindent 4 }}
spec:
  parentRefs: {{- toYaml $.Values.gateway.parentRefs | nindent 4 }}
  hostnames: [{{ quote . }}]
  rules:
    - backendRefs:
        - {name: {{ include "voxroute.name" $ }}-router, port: {{ $port }}}
      {{- if eq $protocol "http" }}
      {{- /* A response lasts as long as its speech takes. */}}
      timeouts: {request: 0s}
      {{- end }}
{{- end }}
{{- end }}
