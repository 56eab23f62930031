global:
  scrape_interval: 15s
rule_files:
  - rules.yaml
scrape_configs:
  - job_name: quotalog
    static_configs:
      - targets: [quotalog:9464]
