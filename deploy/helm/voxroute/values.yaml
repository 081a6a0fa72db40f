# docs/reference/helm.md explains these at more length.

image:
  # Required. Images are REPOSITORY/router, REPOSITORY/ENGINE and REPOSITORY/ENGINE-cuda.
  repository: ""
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# The router and each backend pool start from these, and may set any of them for themselves.
# Maps are merged; lists are replaced.
defaults:
  replicas: 1
  # Voxroute's settings file: see docs/reference/settings.md.
  settings:
    log_format: json
  # NAME: text, or NAME: a `valueFrom` source such as {secretKeyRef: {name: ..., key: ...}}.
  env: {}
  # A guess, for engines that have not been measured. Without a CPU limit, an engine gets a thread
  # for each core that it requests.
  resources:
    requests: {cpu: 2, memory: 4Gi}
  autoscaling:
    # none, hpa-cpu, or for backends hpa-saturation (needs a custom metrics adapter) or keda.
    mode: none
    minReplicas: 2
    maxReplicas: 10
    # The share of the CPU request, or of the engine's capacity, to keep in use.
    target: 0.7
  # How long a Pod may take to download its model and warm up.
  startupSeconds: 1800
  # A Pod that is told to stop serves as usual for preStopSeconds, and then lets its calls end for
  # up to drainSeconds. gracePeriodSeconds must cover both, and 5 more to exit.
  shutdown:
    preStopSeconds: 5
    drainSeconds: 25
    gracePeriodSeconds: 40
  rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}
  disruptionBudget: {maxUnavailable: 1}
  # Node labels to spread replicas over, each with ScheduleAnyway or DoNotSchedule.
  spread:
    kubernetes.io/hostname: ScheduleAnyway
  # These go into the Pod as they are, except that OpenShift chooses its own ids for 10001.
  podSecurityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  runtimeClassName: ""
  volumes: []
  volumeMounts: []

router:
  replicas: 2
  # Clients are then told to connect anew, which spreads them over the replicas. No call is cut.
  # 0 turns it off.
  maxConnectionAgeSeconds: 300
  # Measured: 158 MB with 500 idle conversations. A full phrase cache adds 64 MB.
  resources:
    requests: {cpu: 500m, memory: 320Mi}
    limits: {memory: 768Mi}
  autoscaling: {target: 0.5}
  service:
    type: ClusterIP
    annotations: {}

# Each entry is a pool: a Deployment, and a headless Service that the routers discover. Beside the
# keys of `defaults`, it takes:
#   engine: qwen3    Required.
#   enabled: false   Leaves the pool out.
#   gpu: true        The CUDA image, one nvidia.com/gpu, and a toleration of that taint.
#   image: REF       A whole image reference, in place of the usual one.
#   cache: SOURCE    Where models go, in place of any in the image: {emptyDir: {}}, or
#                    {persistentVolumeClaim: {claimName: NAME}}.
backends:
  kokoro:
    engine: kokoro
    # Measured: 840 MB at its peak, on a warm cache. Its streams were counted on two cores.
    resources:
      requests: {cpu: 2, memory: 1280Mi}
      limits: {memory: 2Gi}
  piper:
    engine: piper
    # Measured with its two voices: 455 MB at its peak.
    resources:
      requests: {cpu: 1, memory: 512Mi}
      limits: {memory: 1Gi}

# HOST:PORT of backends outside the cluster, such as a Mac that runs MLX.
externalBackends: []

# Allows an Ingress, a Gateway, a LoadBalancer or a NodePort although the routers have no keys.
openRouters: false
# Lets the pools take calls without their key, for as long as it takes to change it.
openBackends: false

# Names of Secrets that you create. Each turns its feature on.
secrets:
  # `keys.yaml`: the callers' API keys. `test-key`: one of them, for `helm test`.
  apiKeys: ""
  # `tls.crt` and `tls.key`: the routers' certificate.
  routerTls: ""
  # `key`: what routers send and backends require; 16 or more letters and digits.
  # By default the chart makes one.
  backendKey: ""
  # `tls.crt`, `tls.key` and `ca.crt`: the backends' certificate, for *.NAMESPACE.svc.cluster.local.
  backendTls: ""
  # `token`: for the Hugging Face hub.
  hubToken: ""

networkPolicy:
  enabled: true
  # Peers that may call the routers. Empty means anyone.
  clients: []
  # Peers that may reach the admin port. Empty means anyone.
  scrapers:
    - namespaceSelector: {}
  # Lets Pods reach only DNS, the pools, and what the rules in `egress` allow.
  restrictEgress: false
  egress: []

# An Ingress is made for each host that is set.
ingress:
  className: ""
  tlsSecret: ""
  grpc: {host: "", annotations: {}}
  http: {host: "", annotations: {}}

# A Gateway API route is made for each host that is set. The two may be the same.
gateway:
  parentRefs: []
  grpc: {host: ""}
  http: {host: ""}

# Home Assistant's protocol, on port 10200 of a Service of its own. It has no keys and no TLS.
wyoming:
  enabled: false
  # The name of the API key that it counts as. Routers that have keys need it.
  key: ""
  # Peers that the network policy lets reach it. Empty means those of networkPolicy.clients.
  clients: []
  service:
    type: ClusterIP
    annotations: {}

monitoring:
  # These two need the Prometheus Operator, which selects them by `labels`.
  serviceMonitor: false
  alerts: false
  labels: {}
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  # Where KEDA asks for the saturation.
  prometheusUrl: ""

otlp:
  # The collector's URL. Setting it turns tracing on.
  endpoint: ""
  # grpc or http/protobuf.
  protocol: grpc
  # The share of traces to keep, where the caller has not decided.
  sampleRatio: 1

# `helm test` runs `voxroute say` against the routers.
test:
  args: ["Your table is ready."]
  # With secrets.routerTls: the name in the certificate, if not the Service's.
  serverName: ""
  # The key of its authority in that Secret, or "" for a public authority.
  caKey: ca.crt

clusterDomain: cluster.local
