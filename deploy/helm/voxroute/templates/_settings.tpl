{{/* What a workload's process is told. Each takes (list $ WORKLOAD). */}}

{{/* The settings that follow from other values. */}}
{{- define "voxroute.chartSettings" -}}
{{- $ := first . }}{{ $w := last . }}{{ $secrets := $.Values.secrets }}
port: 50051
http_port: 8080
admin_port: 9090
drain_seconds: {{ $w.shutdown.drainSeconds }}
{{- if ternary $secrets.routerTls $secrets.backendTls (not $w.pool) }}
tls_cert: /etc/voxroute/tls/tls.crt
tls_key: /etc/voxroute/tls/tls.key
{{- end }}
{{- if not $w.pool }}
max_connection_age_seconds: {{ int $w.maxConnectionAgeSeconds | default "null" }}
{{- if $secrets.apiKeys }}
api_keys_file: /etc/voxroute/api-keys/keys.yaml
{{- end }}
{{- if $secrets.backendTls }}
backend_ca: /etc/voxroute/backend-ca/ca.crt
{{- end }}
{{- end }}
{{- end }}

{{- define "voxroute.settings" -}}
{{- $ := first . }}{{ $w := last . }}
{{- $settings := include "voxroute.chartSettings" . | fromYaml }}
{{- range $key, $_ := $w.settings }}
  {{- if or (hasKey $settings $key) (has $key (list "api_keys" "backend_api_key")) }}
    {{- fail (printf "%s: the setting %s comes from other values of the chart; see docs/reference/helm.md" $w.path $key) }}
  {{- end }}
{{- end }}
{{- if and $w.gpu (not $w.image) }}
  {{- /* `auto` would fall back to the CPU, and leave the GPU idle. */}}
  {{- $_ := set $settings $w.engine (dict "device" "cuda") }}
{{- end }}
{{- $settings = mergeOverwrite $settings (deepCopy $w.settings) }}
{{- if not $w.pool }}
  {{- $router := $settings.router | default dict }}
  {{- $discover := $router.discover | default list }}
  {{- range include "voxroute.pools" $ | fromJsonArray }}
    {{- /* The last dot keeps each poll from going through the search domains. */}}
    {{- $discover = append $discover (printf "%s.%s.:50051" .name (include "voxroute.domain" $)) }}
  {{- end }}
  {{- $backends := concat ($router.backends | default list) $.Values.externalBackends | default list }}
  {{- if not (or $discover $backends) }}{{ fail "there is no backend: enable one in backends, or set externalBackends" }}{{ end }}
  {{- if ($.Values.wyoming).enabled }}
    {{- $router = merge (dict "wyoming_port" 10200) $router }}
    {{- with $.Values.wyoming.key }}{{ $_ := set $router "wyoming_key" . }}{{ end }}
  {{- end }}
  {{- $hosts := concat ($router.browser_hosts | default list) (list $.Values.ingress.http.host $.Values.gateway.http.host) | compact }}
  {{- $_ := set $settings "router" (merge (dict "discover" $discover "backends" $backends "browser_hosts" $hosts) $router) }}
{{- end }}
{{- toYaml $settings }}
{{- end }}

{{/* Those that are read only at start. */}}
{{- define "voxroute.startSettings" -}}
{{- $settings := include "voxroute.settings" . | fromYaml }}
{{- range (first .).Files.Get "files/reloading.yaml" | fromYamlArray }}
  {{- $path := splitList "." . }}
  {{- $rest := dict }}
  {{- if rest $path }}{{ $rest = omit (get $settings (first $path) | default dict) (last $path) }}{{ end }}
  {{- $_ := set $settings (first $path) $rest }}
{{- end }}
{{- toYaml $settings }}
{{- end }}

{{/* In the form of the `env` value. A $(NAME) must sort before the variable that uses it. */}}
{{- define "voxroute.chartEnv" -}}
{{- $ := first . }}{{ $w := last . }}
{{- if and $w.pool (dig "requests" "cpu" "" $w.resources) (not (dig "limits" "cpu" "" $w.resources)) (not $w.settings.threads) }}
{{- /* With no limit to go by, an engine would start a thread for each of the node's cores. */}}
VOXROUTE_THREADS: {resourceFieldRef: {resource: requests.cpu, divisor: "1"}}
{{- end }}
{{- if $w.cache }}
HF_HOME: /cache/hub
VOXROUTE_CACHE_DIR: /cache/voxroute
{{- end }}
{{- with $.Values.secrets.hubToken }}
HF_TOKEN: {secretKeyRef: {name: {{ quote . }}, key: token}}
{{- end }}
{{- $ownKeys := and (not $.Values.secrets.backendKey) (or $w.settings.api_keys_file $w.env.VOXROUTE_API_KEYS_FILE) }}
{{- if not $w.pool }}
VOXROUTE_BACKEND_API_KEY: {{ include "voxroute.backendKey" $ }}
{{- else if not (or $ownKeys $.Values.openBackends (include "voxroute.keylessRouters" $)) }}
BACKEND_KEY: {{ include "voxroute.backendKey" $ }}
VOXROUTE_API_KEYS: '{"router": "$(BACKEND_KEY)"}'
{{- end }}
{{- if $.Values.otlp.endpoint }}
K8S_POD_NAME: {fieldRef: {fieldPath: metadata.name}}
OTEL_EXPORTER_OTLP_ENDPOINT: {{ quote $.Values.otlp.endpoint }}
OTEL_EXPORTER_OTLP_PROTOCOL: {{ $.Values.otlp.protocol }}
OTEL_RESOURCE_ATTRIBUTES: k8s.namespace.name={{ $.Release.Namespace }},k8s.pod.name=$(K8S_POD_NAME)
OTEL_TRACES_SAMPLER: parentbased_traceidratio
OTEL_TRACES_SAMPLER_ARG: {{ quote $.Values.otlp.sampleRatio }}
{{- end }}
{{- end }}

{{- define "voxroute.env" -}}
{{- $env := include "voxroute.chartEnv" . | fromYaml }}
{{- range $name, $value := (last .).env }}{{ $_ := set $env $name $value }}{{ end }}
{{- $list := list }}
{{- range $name, $value := $env }}
  {{- $list = append $list (dict "name" $name (ternary "value" "valueFrom" (kindIs "string" $value)) $value) }}
{{- end }}
{{- toYaml $list }}
{{- end }}
