apiVersion: 1
providers:
  - name: quotalog
    type: file
    options:
      path: /etc/grafana/quotalog
