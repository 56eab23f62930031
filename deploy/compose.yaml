# quotalog beside a codex-lb on this host, with Loki, Prometheus and Grafana. See docs/deploy.md.
name: quotalog

services:
  quotalog:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    # codex-lb's own user, who can read all that it writes.
    user: ${CODEX_LB_USER:-1000:1000}
    command:
      - tail
      - --state.dir=/var/lib/quotalog
      - --loki.url=http://loki:3100
      - --http.listen=0.0.0.0:9464
    environment:
      CODEX_LB_DATABASE_URL: ${CODEX_LB_POSTGRES:-}
      CODEX_LB_CONVERSATION_ARCHIVE_DIR: ${CODEX_LB_ARCHIVE:+/archive}
    volumes:
      # An archive that is named alone may be another codex-lb's, so it brings no ~/.codex-lb.
      - type: bind
        source: ${CODEX_LB_DATA_DIR:-${CODEX_LB_ARCHIVE:-~/.codex-lb}}
        target: /var/lib/codex-lb
        read_only: true
        bind:
          create_host_path: false
      - type: bind
        source: ${CODEX_LB_ARCHIVE:-/dev/null}
        target: /archive
        read_only: true
        bind:
          create_host_path: false
      - quotalog:/var/lib/quotalog
    ports: ["127.0.0.1:9464:9464"]
    read_only: true
    depends_on: [loki]
    restart: unless-stopped

  loki:
    image: grafana/loki:3.7.6
    command: [-config.file=/etc/loki/quotalog.yaml, -config.expand-env=true]
    environment:
      LOKI_HTTP_ADDRESS: 0.0.0.0
      ALERTMANAGER_URL: ${ALERTMANAGER_URL:-}
    volumes:
      - ./loki.yaml:/etc/loki/quotalog.yaml:ro
      - ../dashboards/alerts/loki.yaml:/loki/rules/fake/quotalog.yaml:ro
      - loki:/loki
    ports: ["127.0.0.1:3100:3100"]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../dashboards/alerts/prometheus.yaml:/etc/prometheus/rules.yaml:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.3.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/quotalog/quota.json
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/quotalog.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/quotalog.yaml:ro
      - ../dashboards:/etc/grafana/quotalog:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [loki, prometheus]
    restart: unless-stopped

volumes:
  quotalog:
  loki:
  prometheus:
  grafana:
