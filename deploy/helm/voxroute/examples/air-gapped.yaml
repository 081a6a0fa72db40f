# No way out: images from a mirror, no downloads, and TLS and keys on both hops.
image:
  repository: mirror.example.com/voxroute
  pullSecrets: [mirror]

defaults:
  replicas: 2
  env:
    HF_HUB_OFFLINE: "1" # A missing model then fails at once.

backends:
  # Kokoro and Piper have their weights in their images. This claim was filled by `voxroute pull`.
  supertonic:
    engine: supertonic
    cache:
      persistentVolumeClaim: {claimName: voxroute-models}

secrets:
  apiKeys: voxroute-api-keys
  routerTls: voxroute-router-tls
  backendKey: voxroute-backend-key
  backendTls: voxroute-backend-tls

networkPolicy:
  restrictEgress: true
  clients:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: agents}
  scrapers:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
