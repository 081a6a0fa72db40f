# For both versions of the chart. The security settings and the probes are its own.
image:
  repository: localhost/voxroute
  pullPolicy: Never

router:
  # An emulated Piper takes many times as long as its speech lasts.
  shutdown: {drainSeconds: 120, gracePeriodSeconds: 135}
  service: {type: NodePort}
  resources:
    requests: {cpu: 100m}
  # Every sentence must come from a backend.
  settings: {phrase_cache_mb: 0}

backends:
  kokoro: {enabled: false}
  piper:
    resources:
      requests: {cpu: 150m}
    settings:
      piper:
        voices: [en_US-ljspeech-medium]
        vocoder_precision: int16

secrets:
  apiKeys: api-keys
