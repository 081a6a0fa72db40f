{{- /* What the schema cannot say, since it takes several values. This renders nothing. */}}
{{- range include "voxroute.workloads" . | fromJsonArray }}
  {{- $needed := add .shutdown.preStopSeconds .shutdown.drainSeconds 5 }}
  {{- if lt (int .shutdown.gracePeriodSeconds) $needed }}
    {{- fail (printf "%s: shutdown.gracePeriodSeconds must be at least %d, for preStopSeconds, drainSeconds and 5 to exit" .path $needed) }}
  {{- end }}
  {{- $service := ternary (print .name "-headless") .name (not .pool) }}
  {{- if gt (len $service) 63 }}
    {{- fail (printf "%s: the Service name %s has over 63 characters; shorten the release's name or the pool's" .path $service) }}
  {{- end }}
  {{- if and .gpu (not .image) (has .engine (list "piper" "supertonic" "upstream")) }}
    {{- fail (printf "%s: gpu is set, but %s does not use one" .path .engine) }}
  {{- end }}
  {{- if and (not .pool) (not (has .autoscaling.mode (list "none" "hpa-cpu"))) }}
    {{- fail "router: autoscaling.mode must be none or hpa-cpu, since saturation is the backends'" }}
  {{- end }}
  {{- if and (eq .autoscaling.mode "keda") (not $.Values.monitoring.prometheusUrl) }}
    {{- fail (printf "%s: autoscaling with keda needs monitoring.prometheusUrl" .path) }}
  {{- end }}
  {{- if gt (int .autoscaling.minReplicas) (int .autoscaling.maxReplicas) }}
    {{- fail (printf "%s: autoscaling.minReplicas is above maxReplicas" .path) }}
  {{- end }}
{{- end }}
{{- with .Values.gateway }}
  {{- if and (or .grpc.host .http.host) (not .parentRefs) }}
    {{- fail "gateway.parentRefs must name the Gateway for the routes" }}
  {{- end }}
  {{- range list (list .grpc.host .http.host) (list .http.host .grpc.host) }}
    {{- if and (hasPrefix "*." (first .)) (ne (first .) (last .)) (hasSuffix (trimPrefix "*" (first .)) (last .)) }}
      {{- fail (printf "gateway: %s covers %s, so a Gateway may refuse one route; make the hosts the same, or apart" (first .) (last .)) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- $router := include "voxroute.router" . | fromJson }}
{{- $authenticates := .Values.secrets.apiKeys }}
{{- range list "api_keys" "api_keys_file" "client_ca" }}
  {{- $authenticates = or $authenticates (get $router.settings .) (get $router.env (print "VOXROUTE_" (upper .))) }}
{{- end }}
{{- if not (or $authenticates .Values.openRouters) }}
  {{- $waysIn := dict "router.service.type" (ne $router.service.type "ClusterIP") }}
  {{- range $kind, $ways := pick .Values "ingress" "gateway" }}
    {{- range list "grpc" "http" }}{{ $_ := set $waysIn (print $kind "." . ".host") (get $ways .).host }}{{ end }}
  {{- end }}
  {{- range $path, $used := $waysIn }}
    {{- if $used }}
      {{- fail (printf "%s opens the routers beyond the cluster, and they have no keys: set secrets.apiKeys, or openRouters=true if that is meant" $path) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- with .Values.wyoming }}
  {{- if and .enabled $authenticates (not .key) }}
    {{- fail "wyoming.key must name the API key that Wyoming counts as, since the routers ask for credentials" }}
  {{- end }}
  {{- $isFenced := and .clients $.Values.networkPolicy.enabled }}
  {{- if and .enabled (or $authenticates (ne .service.type "ClusterIP")) (not $isFenced) (not $.Values.openRouters) }}
    {{- fail "wyoming has no keys, so anyone who reaches its Service can use the routers: set wyoming.clients with networkPolicy.enabled, or openRouters=true if that is meant" }}
  {{- end }}
{{- end }}
