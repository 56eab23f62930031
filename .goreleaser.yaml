version: 2
project_name: quotalog
builds:
  - main: ./cmd/quotalog
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{.Version}}"]
    mod_timestamp: "{{.CommitTimestamp}}"
archives:
  - formats: [tar.gz]
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - dashboards/*.json
      - dashboards/alerts/*.yaml
      - deploy/*.service
      - deploy/grants.sql
      - fixtures/incident.jsonl
      - fixtures/README.md
      - fixtures/*/README.md
      - fixtures/stores/store.db
checksum:
  name_template: checksums.txt
changelog:
  disable: true
