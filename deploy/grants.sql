-- Lets the role quotalog read the columns that it needs, and no token, address or prompt.
-- Run it in codex-lb's database, as the owner of its tables, and again after upgrading codex-lb to 1.24.
GRANT SELECT (id, chatgpt_account_id, codex_installation_id, alias, plan_type, status, reset_at, blocked_at, created_at)
  ON accounts TO quotalog;
GRANT SELECT (id, recorded_at, account_id, "window", used_percent, reset_at, window_minutes,
    credits_has, credits_unlimited, credits_balance)
  ON usage_history TO quotalog;
GRANT SELECT (id, recorded_at, account_id, "window", used_percent, reset_at, window_minutes, metered_feature, limit_name)
  ON additional_usage_history TO quotalog;
GRANT SELECT (id, requested_at, account_id, request_id, archive_request_id, model, status, error_code,
    upstream_status_code, latency_ms, request_kind, transport, upstream_transport, api_key_id, useragent_group,
    input_tokens, cached_input_tokens, output_tokens, cost_usd, deleted_at, model_source_id)
  ON request_logs TO quotalog;
GRANT SELECT (id, name) ON api_keys TO quotalog;
DO $$ BEGIN
  GRANT SELECT (delete_requested_at) ON accounts TO quotalog;
EXCEPTION WHEN undefined_column THEN NULL; -- it came with codex-lb 1.24
END $$;
