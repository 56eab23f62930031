# One Loki with filesystem storage and a ruler. Start it with -config.expand-env=true.
auth_enabled: false
analytics:
  reporting_enabled: false
server:
  http_listen_address: ${LOKI_HTTP_ADDRESS:-127.0.0.1}
  http_listen_port: ${LOKI_HTTP_PORT:-3100}
  grpc_listen_address: 127.0.0.1
  grpc_listen_port: ${LOKI_GRPC_PORT:-9095}
  log_level: warn
common:
  instance_addr: 127.0.0.1
  path_prefix: ${LOKI_DIR:-/loki}
  replication_factor: 1
  ring:
    instance_addr: 127.0.0.1
    kvstore:
      store: inmemory
  storage:
    filesystem:
      chunks_directory: ${LOKI_DIR:-/loki}/chunks
      rules_directory: ${LOKI_DIR:-/loki}/rules
memberlist:
  bind_addr: [127.0.0.1]
  advertise_addr: 127.0.0.1
ingester:
  # Lets queries see a backfill at once, and not only after it is flushed.
  query_store_max_look_back_period: -1ns
  lifecycler:
    address: 127.0.0.1
    min_ready_duration: 0s
schema_config:
  configs:
    - from: 2020-01-01
      store: tsdb
      object_store: filesystem
      schema: v13
      index:
        prefix: index_
        period: 24h
limits_config:
  # A panel has a series for each account and family; the default is 500.
  max_query_series: 5000
  retention_period: 90d
compactor:
  retention_enabled: true
  delete_request_store: filesystem
ruler:
  # Rule files go in rules/fake/: with auth off, the tenant is "fake".
  storage:
    type: local
    local:
      directory: ${LOKI_DIR:-/loki}/rules
  rule_path: ${LOKI_DIR:-/loki}/rules-tmp
  enable_api: true
  alertmanager_url: ${ALERTMANAGER_URL:-}
