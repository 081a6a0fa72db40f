global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

# The rules and the dashboard tell servers apart by these labels.
scrape_configs:
  - job_name: voxroute
    static_configs:
      - targets: ["router:9090"]
        labels: {component: router}
      - targets: ["kokoro:9090"]
        labels: {component: backend, pool: kokoro}
      - targets: ["piper:9090"]
        labels: {component: backend, pool: piper}
