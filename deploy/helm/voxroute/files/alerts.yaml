# docs/guides/monitoring.md says what to do about each alert.
#
# Targets need the label `component`: `router` or `backend`. `namespace` is optional.
# A routed stream counts on both its router and its backend, so streams are read from routers only.
groups:
  - name: voxroute.symptoms
    rules:
      # `up` would match other programs' targets, and vanishes with the pod.
      - alert: VoxrouteNoRouter
        expr: |
          count by (namespace) (last_over_time(voxroute_tasks[1h]))
          unless count by (namespace) (voxroute_tasks{component="router"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No router answers Prometheus.
          description: Check that the routers run, and that their admin port can be reached.

      - alert: VoxrouteNoBackend
        expr: |
          count by (namespace) (
            voxroute_tasks{component="router"}
            unless on (namespace, instance) voxroute_backend_up == 1
          )
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: A router has no ready backend.
          description: Run `voxroute backends` for the cause. If it lists none, check the DNS names.

      # A product rather than a ratio, since calls can fail before any is decided on.
      - alert: VoxrouteCallsFailing
        expr: |
          sum by (namespace) (rate(voxroute_errors_total{component="router", code=~"INTERNAL|UNAVAILABLE|UNKNOWN"}[5m]))
          > 0.02 * sum by (namespace) (rate(voxroute_decisions_total{component="router"}[5m]))
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Over 2% of calls fail through no fault of the caller.
          description: Read the routers' logs for the reason, and then the backends'.

      - alert: VoxrouteStreamsRefused
        expr: |
          sum by (namespace, reason) (rate(voxroute_shed_total{component="router"}[5m]))
          > on (namespace) group_left ()
          0.02 * sum by (namespace) (rate(voxroute_decisions_total{component="router"}[5m]))
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Over 2% of streams are refused with {{ $labels.reason }}.
          description: Add replicas or raise their CPU. For OVER_BUDGET, a faster engine also helps.

      - alert: VoxrouteAudioGaps
        expr: |
          sum by (namespace, engine) (rate(voxroute_underruns_total{component="router"}[5m]))
          > sum by (namespace, engine) (rate(voxroute_audio_seconds_total{component="router"}[5m])) / 600
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Speech from {{ $labels.engine }} has more than one gap in ten minutes of audio.
          description: Look for other work on the backends' cores, and for CPU throttling.

      # Predictions are a 95th percentile, so up to 5% may miss while all is well.
      - alert: VoxrouteBudgetsMissed
        expr: |
          sum by (namespace, engine) (rate(voxroute_budget_misses_total{component="router"}[5m]))
          > 0.1 * sum by (namespace, engine) (rate(voxroute_decisions_total{component="router"}[5m]))
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Over 10% of streams on {{ $labels.engine }} start later than their budget.
          description: Look for other work on the backends' cores, or add replicas or a faster engine.

      - alert: VoxrouteDeadlyText
        expr: |
          sum by (namespace) (increase(voxroute_errors_total{component="router", code="ABORTED"}[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: A text kills backends, and is being refused.
          description: Read the last log lines of the backends that died, and report the crash.

  - name: voxroute.causes
    rules:
      # A server reports an engine's saturation only while it knows of a ready replica.
      - alert: VoxrouteEngineDown
        expr: |
          count by (namespace, engine) (last_over_time(voxroute_saturation[1h]))
          unless count by (namespace, engine) (voxroute_saturation{component="router"})
          and on (namespace) voxroute_backend_up == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: No router has a ready replica of {{ $labels.engine }}.
          description: Run `voxroute backends` for the cause, and read that engine's logs.

      - alert: VoxrouteBackendDown
        expr: |
          min by (namespace, address) (voxroute_backend_up) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The backend {{ $labels.address }} is out of a router's rotation.
          description: Run `voxroute backends` for the cause.

      # Every router reports the whole fleet's load.
      - alert: VoxrouteNearlyFull
        expr: |
          avg by (namespace, engine) (avg_over_time(voxroute_saturation{component="router"}[5m])) > 0.8
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Live streams need over 80% of the capacity of {{ $labels.engine }}.
          description: Add replicas, or raise their CPU.

      # `for` outlasts the window, so one crash stays quiet however many streams it moves.
      - alert: VoxrouteRepeatedFailovers
        expr: |
          sum by (namespace, engine, cause) (increase(voxroute_failovers_total{component="router", cause!="refused"}[15m])) > 0
        for: 20m
        labels:
          severity: warning
        annotations:
          summary: Streams keep moving off {{ $labels.engine }} backends ({{ $labels.cause }}).
          description: For lost, check memory limits and grace periods. For stalled, CPU throttling. For failed, the backends' logs.

      - alert: VoxrouteDnsFailing
        expr: |
          sum by (namespace, name) (rate(voxroute_dns_failures_total[5m])) > 0.01
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Look-ups of {{ $labels.name }} fail, so routers may miss new backends.
          description: Check the DNS server, and that network policies let routers reach it.

      - alert: VoxrouteSettingsInvalid
        expr: |
          count by (namespace, component) (voxroute_settings_refused{cause="invalid"} == 1)
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A {{ $labels.component }} keeps its old settings, and would not start on the new.
          description: Its log names the problem. Correct the file before the server is restarted.

      # A rollout's old Pods see the new file too, until they are replaced.
      - alert: VoxrouteRestartNeeded
        expr: |
          count by (namespace, component) (voxroute_settings_refused{cause="needs_restart"} == 1)
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A {{ $labels.component }} has a change of its settings that needs a restart.
          description: Its log names the settings. Restart it, or change those back.
