-- The parts of codex-lb 1.24's schema that matter to a reader, with some columns that it must leave alone.
create table accounts (
  id varchar primary key, chatgpt_account_id varchar, codex_installation_id varchar not null, alias varchar,
  plan_type varchar not null, status STATUS not null, reset_at integer, blocked_at integer,
  created_at STAMP not null, delete_requested_at STAMP,
  email varchar not null default 'CANARY@example.test', access_token_encrypted varchar not null default 'CANARY',
  deactivation_reason text default 'CANARY'
);
create table usage_history (
  id SERIAL primary key, account_id varchar not null references accounts on delete cascade, recorded_at STAMP not null,
  "window" varchar, used_percent float not null, input_tokens integer, output_tokens integer, reset_at integer, window_minutes integer,
  credits_has boolean, credits_unlimited boolean, credits_balance float
);
create table additional_usage_history (
  id SERIAL primary key, account_id varchar not null references accounts on delete cascade,
  limit_name varchar not null, metered_feature varchar not null, "window" varchar not null, used_percent float not null,
  reset_at integer, window_minutes integer, recorded_at STAMP not null, quota_key varchar not null default 'codex_spark'
);
create table request_logs (
  id SERIAL primary key, account_id varchar references accounts on delete set null, api_key_id varchar, request_id varchar not null,
  requested_at STAMP not null, model varchar not null, transport varchar, input_tokens integer, output_tokens integer,
  cached_input_tokens integer, latency_ms integer, status varchar not null, error_code varchar, error_message text default 'CANARY',
  cost_usd float, deleted_at STAMP, request_kind varchar not null default 'normal', upstream_status_code integer,
  useragent text default 'CANARY', useragent_group varchar, client_ip varchar default 'CANARY', upstream_transport varchar,
  archive_request_id varchar, model_source_id varchar
);
create table api_keys (id varchar primary key, name varchar not null, key_hash varchar not null default 'CANARY');

create index idx_usage_recorded_at on usage_history (recorded_at);
create index idx_usage_account_time on usage_history (account_id, recorded_at);
create index ix_additional_usage_history_recorded_at on additional_usage_history (recorded_at);
create index ix_additional_usage_history_composite on additional_usage_history (account_id, quota_key, "window", recorded_at);
create index idx_logs_requested_at_id on request_logs (requested_at, id);
create index idx_logs_account_time on request_logs (account_id, requested_at);
