{{- range $w := include "voxroute.workloads" . | fromJsonArray }}
{{- $both := list $ $w }}
{{- $mounts := include "voxroute.mounts" $both | fromYaml }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $w.name }}
  labels: {{- include "voxroute.workloadLabels" $both | nindent 4 }}
spec:
  {{- if eq $w.autoscaling.mode "none" }}
  replicas: {{ $w.replicas }}
  {{- else }}
  {{- with include "voxroute.replicasStillOwned" $both }}
  replicas: {{ . }}
  {{- end }}
  {{- end }}
  {{- if $w.pool }}
  {{- /* Cluster DNS may cache for this long, and routers must find a new Pod before the old one goes. */}}
  minReadySeconds: 30
  {{- end }}
  progressDeadlineSeconds: {{ add $w.startupSeconds 600 }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {{- toYaml $w.rollingUpdate | nindent 6 }}
  selector:
    matchLabels: {{- include "voxroute.workloadSelector" $both | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "voxroute.workloadLabels" $both | fromYaml) $w.podLabels | toYaml | nindent 8 }}
      {{- /* A change of a setting that does not reload must make new Pods. */}}
      {{- $checksum := dict "checksum/settings" (include "voxroute.startSettings" $both | sha256sum) }}
      annotations: {{- merge $checksum $w.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "voxroute.podBasics" $both | nindent 6 }}
      terminationGracePeriodSeconds: {{ $w.shutdown.gracePeriodSeconds }}
      topologySpreadConstraints:
        {{- range $key, $whenUnsatisfiable := $w.spread }}
        - topologyKey: {{ $key }}
          whenUnsatisfiable: {{ $whenUnsatisfiable }}
          maxSkew: 1
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "voxroute.workloadSelector" $both | nindent 14 }}
        {{- end }}
      containers:
        - name: voxroute
          {{- include "voxroute.containerBasics" $both | nindent 10 }}
          args:
            {{- if $w.pool }}
            - backend
            - {{ quote $w.engine }}
            {{- else }}
            - router
            {{- end }}
            - --config=/etc/voxroute/settings/voxroute.yaml
          env: {{- include "voxroute.env" $both | nindent 12 }}
          resources: {{- include "voxroute.resources" $w | nindent 12 }}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: admin, containerPort: 9090}
            {{- if not $w.pool }}
            - {name: http, containerPort: 8080}
            {{- if ($.Values.wyoming).enabled }}
            - {name: wyoming, containerPort: 10200}
            {{- end }}
            {{- end }}
          startupProbe:
            {{- /* A router is not ready without a backend, and a restart would not help it. */}}
            httpGet: {port: admin, path: {{ if $w.pool }}/readyz{{ else }}/healthz{{ end }}}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: {{ div $w.startupSeconds 2 }}
          readinessProbe:
            httpGet: {port: admin, path: /readyz}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {port: admin, path: /healthz}
            timeoutSeconds: 5
            failureThreshold: 6
          {{- with $w.shutdown.preStopSeconds }}
          lifecycle:
            preStop:
              sleep: {seconds: {{ . }}}
          {{- end }}
          volumeMounts:
            {{- range $path, $_ := $mounts }}
            - {name: {{ base $path }}, mountPath: {{ $path }}}
            {{- end }}
            {{- with $w.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        {{- range $path, $source := $mounts }}
        - name: {{ base $path }}
          {{- toYaml $source | nindent 10 }}
        {{- end }}
        {{- with $w.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- end }}
