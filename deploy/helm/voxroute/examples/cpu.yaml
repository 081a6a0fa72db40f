# A CPU-only cluster: Kokoro and Piper over several zones, scaled by CPU use, behind an Ingress.
image:
  repository: registry.example.com/voxroute

defaults:
  autoscaling: {mode: hpa-cpu, minReplicas: 2, maxReplicas: 10}
  spread:
    topology.kubernetes.io/zone: ScheduleAnyway

backends:
  kokoro:
    # A Pod is full with one stream, which keeps its two cores busy for about half the time.
    autoscaling: {maxReplicas: 40, target: 0.3}
  piper:
    # The second voice is not in the image, so both are downloaded at start.
    cache: {emptyDir: {}}
    settings:
      piper:
        voices: [en_US-ljspeech-medium, en_GB-cori-high]

secrets:
  apiKeys: voxroute-api-keys

ingress:
  className: nginx
  tlsSecret: voxroute-public-tls
  grpc:
    host: tts.example.com
    annotations:
      nginx.ingress.kubernetes.io/backend-protocol: GRPC
      # A conversation is one long call.
      nginx.ingress.kubernetes.io/proxy-body-size: "0"
      nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
      nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"
  http:
    host: tts-http.example.com
