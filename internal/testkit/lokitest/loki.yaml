# One Loki on loopback, with its default limits.
auth_enabled: false
analytics:
  reporting_enabled: false
server:
  http_listen_address: 127.0.0.1
  http_listen_port: ${LOKI_HTTP_PORT}
  grpc_listen_address: 127.0.0.1
  grpc_listen_port: ${LOKI_GRPC_PORT}
  log_level: warn
common:
  instance_addr: 127.0.0.1
  path_prefix: ${LOKI_DIR}
  replication_factor: 1
  ring:
    instance_addr: 127.0.0.1
    kvstore:
      store: inmemory
  storage:
    filesystem:
      chunks_directory: ${LOKI_DIR}/chunks
      rules_directory: ${LOKI_DIR}/rules
memberlist:
  bind_addr: [127.0.0.1]
  advertise_addr: 127.0.0.1
ingester:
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
