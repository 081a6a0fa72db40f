{{- $router := include "voxroute.router" . | fromJson }}
{{- $tls := not (empty .Values.secrets.routerTls) }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $router.name }}
  labels: {{- include "voxroute.workloadLabels" (list $ $router) | nindent 4 }}
  {{- with $router.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $router.service.type }}
  selector: {{- include "voxroute.workloadSelector" (list $ $router) | nindent 4 }}
  {{- /* No admin port, since this one may face the public. */}}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: {{ ternary "https" "kubernetes.io/h2c" $tls }}}
    - {name: http, port: 8080, targetPort: http, appProtocol: {{ ternary "https" "http" $tls }}}
    {{- if .Values.gateway.http.host }}
    {{- /* The same port again, since a Gateway need not pass WebSockets to one that does not say so. */}}
    - {name: websocket, port: 8081, targetPort: http, appProtocol: {{ ternary "https" "kubernetes.io/ws" $tls }}}
    {{- end }}
{{- if (.Values.wyoming).enabled }}
{{- $service := .Values.wyoming.service }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $router.name }}-wyoming
  labels: {{- include "voxroute.workloadLabels" (list $ $router) | nindent 4 }}
  {{- with $service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ $service.type }}
  {{- if ne $service.type "ClusterIP" }}
  {{- /* The network policy must see the client's own address. */}}
  externalTrafficPolicy: Local
  {{- end }}
  selector: {{- include "voxroute.workloadSelector" (list $ $router) | nindent 4 }}
  ports:
    - {name: wyoming, port: 10200, targetPort: wyoming}
{{- end }}
{{- range $w := include "voxroute.workloads" . | fromJsonArray }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $w.name }}{{ if not $w.pool }}-headless{{ end }}
  labels: {{- include "voxroute.workloadLabels" (list $ $w) | nindent 4 }}
spec:
  clusterIP: None
  {{- if $w.pool }}
  {{- /* Backends tell routers their state sooner than DNS could, and a draining one still has streams to finish. */}}
  publishNotReadyAddresses: true
  {{- end }}
  selector: {{- include "voxroute.workloadSelector" (list $ $w) | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: admin, port: 9090, targetPort: admin}
{{- end }}
