{{- $router := include "voxroute.router" . | fromJson }}
{{- $secrets := .Values.secrets }}
{{- $privateCa := and $secrets.routerTls .Values.test.caKey }}
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "voxroute.name" . }}-test
  labels:
    {{- include "voxroute.labels" . | nindent 4 }}
    app.kubernetes.io/component: test
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "voxroute.podBasics" (list $ $router) | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: say
      {{- include "voxroute.containerBasics" (list $ $router) | nindent 6 }}
      args:
        - say
        - --server={{ $router.name }}.{{ include "voxroute.domain" . }}:50051
        - --output=/tmp/speech.wav
        - --json
        {{- if $secrets.routerTls }}
        - --tls
        {{- with .Values.test.serverName }}
        - --server-name={{ . }}
        {{- end }}
        {{- end }}
        {{- if $privateCa }}
        - --server-ca=/etc/voxroute/ca/ca.crt
        {{- end }}
        {{- toYaml .Values.test.args | nindent 8 }}
      {{- with $secrets.apiKeys }}
      env:
        - name: VOXROUTE_API_KEY
          valueFrom:
            secretKeyRef: {name: {{ quote . }}, key: test-key}
      {{- end }}
      resources:
        requests: {cpu: 100m, memory: 128Mi}
        limits: {memory: 256Mi}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
        {{- if $privateCa }}
        - {name: ca, mountPath: /etc/voxroute/ca}
        {{- end }}
  volumes:
    - {name: tmp, emptyDir: {}}
    {{- if $privateCa }}
    - name: ca
      secret:
        secretName: {{ quote $secrets.routerTls }}
        items: [{key: {{ quote .Values.test.caKey }}, path: ca.crt}]
    {{- end }}
