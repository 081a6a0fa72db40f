{{- $name := include "voxroute.name" . }}
{{- $gateway := .Values.gateway }}
{{- /* A Gateway may take only one kind of route for a host, so there the HTTPRoute carries gRPC too. */}}
{{- $shared := eq $gateway.grpc.host $gateway.http.host }}
{{- with $gateway.http.host }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: {{ $name }}
  labels: {{- include "voxroute.labels" $ | nindent 4 }}
spec:
  parentRefs: {{- toYaml $gateway.parentRefs | nindent 4 }}
  hostnames: [{{ quote . }}]
  {{- /* A response lasts as long as its speech takes. */}}
  rules:
    - backendRefs: [{name: {{ $name }}-router, port: 8080}]
      timeouts: {request: 0s}
    - backendRefs: [{name: {{ $name }}-router, port: 8081}]
      timeouts: {request: 0s}
      matches:
        - path: {type: Exact, value: /v1/converse}
        - path: {type: Exact, value: /v1/realtime}
    {{- if $shared }}
    - backendRefs: [{name: {{ $name }}-router, port: 50051}]
      timeouts: {request: 0s}
      matches:
        {{- range include "voxroute.grpcPaths" $ | fromYamlArray }}
        - path: {type: PathPrefix, value: {{ . }}}
        {{- end }}
    {{- end }}
{{- end }}
{{- if and $gateway.grpc.host (not $shared) }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata:
  name: {{ $name }}
  labels: {{- include "voxroute.labels" . | nindent 4 }}
spec:
  parentRefs: {{- toYaml $gateway.parentRefs | nindent 4 }}
  hostnames: [{{ quote $gateway.grpc.host }}]
  rules:
    - backendRefs: [{name: {{ $name }}-router, port: 50051}]
{{- if .Capabilities.APIVersions.Has "gateway.envoyproxy.io/v1alpha1/BackendTrafficPolicy" }}
{{- /* A GRPCRoute has no timeouts, and Envoy's default ends a call 15 s after its last request. */}}
---
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: BackendTrafficPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "voxroute.labels" . | nindent 4 }}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: GRPCRoute, name: {{ $name }}}]
  {{- /* Or it would take the place of the Gateway's own policy, with any rate limits. */}}
  mergeType: StrategicMerge
  timeout:
    http: {requestTimeout: 0s}
{{- end }}
{{- end }}
