# Qwen3 and a second Kokoro pool on GPUs, beside the CPU pools and a Mac. It needs NVIDIA's device
# plugin, the Prometheus Operator, KEDA and a Gateway. The GPU pools' sizes are not measured.
image:
  repository: registry.example.com/voxroute

router:
  autoscaling: {mode: hpa-cpu}

backends:
  kokoro:
    autoscaling: {mode: keda}
  kokoro-gpu:
    engine: kokoro
    gpu: true
    nodeSelector:
      nvidia.com/gpu.product: NVIDIA-L4
    autoscaling: {mode: keda, minReplicas: 1, maxReplicas: 4}
  qwen3:
    engine: qwen3
    gpu: true
    replicas: 2
    # There is no spare GPU for a third Pod.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    resources:
      requests: {cpu: 4, memory: 12Gi}
    # ReadWriteMany, since the replicas share it.
    cache:
      persistentVolumeClaim: {claimName: voxroute-models}
    settings:
      qwen3: {model: 0.6B-CustomVoice}

# It runs `voxroute backend qwen3`, with the backends' key and a certificate from their authority.
externalBackends: ["mac-studio.example.com:50051"]

secrets:
  apiKeys: voxroute-api-keys
  backendKey: voxroute-backend-key
  backendTls: voxroute-backend-tls
  hubToken: voxroute-hub-token

gateway:
  parentRefs: [{name: public, namespace: gateways}]
  grpc: {host: tts.example.com}
  http: {host: tts-http.example.com}

monitoring:
  serviceMonitor: true
  alerts: true
  dashboard: true
  labels: {release: kube-prometheus-stack}
  prometheusUrl: http://prometheus-operated.monitoring:9090

otlp:
  endpoint: http://otel-collector.monitoring:4317
  sampleRatio: 0.1
