apiVersion: 1
providers:
  - name: Voxroute
    type: file
    options:
      path: /etc/grafana/dashboards
