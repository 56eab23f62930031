# promtool test rules prometheus_test.yaml
rule_files: [prometheus.yaml]
tests:
  - name: a block for quota, which becomes one for a lost login, and is then paused
    interval: 1m
    input_series:
      - series: 'codexlb_account_info{codexlb_account_id="a", codexlb_seat="s1", codexlb_account_name="Team A"}'
        values: 1x20
      - series: 'codexlb_account_state{codexlb_account_id="a", codexlb_limit_family="codex", codexlb_seat="s1", codexlb_state="blocked"}'
        values: _x5 1x9 stale
      - series: 'codexlb_account_state{codexlb_account_id="a", codexlb_limit_family="codex", codexlb_seat="s1", codexlb_state="paused"}'
        values: _x15 1x5
      - series: 'codexlb_account_returns_at{codexlb_account_id="a", codexlb_limit_family="codex", codexlb_seat="s1"}'
        values: _x5 18000x4 stale
      - series: 'codexlb_account_blocked_since{codexlb_account_id="a", codexlb_limit_family="codex", codexlb_seat="s1", codexlb_block_reason="quota"}'
        values: _x5 300x4 stale
      - series: 'codexlb_account_blocked_since{codexlb_account_id="a", codexlb_limit_family="codex", codexlb_seat="s1", codexlb_block_reason="auth"}'
        values: _x10 300x10
    alert_rule_test:
      - {alertname: CodexAccountBlocked, eval_time: 5m} # too new
      - alertname: CodexAccountBlocked
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: info, codexlb_account_id: a, codexlb_seat: s1, codexlb_limit_family: codex, codexlb_account_name: Team A}
            exp_annotations:
              summary: "Team A (seat s1) is blocked until 1970-01-01 05:00:00 +0000 UTC."
              description: &wait "It has run out of quota or credits. Wait for the reset, or add credits."
      - {alertname: CodexAccountNeedsLogin, eval_time: 7m} # another reason
      - {alertname: CodexAccountBlocked, eval_time: 12m} # another reason
      - alertname: CodexAccountNeedsLogin
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, codexlb_account_id: a, codexlb_seat: s1, codexlb_limit_family: codex, codexlb_account_name: Team A}
            exp_annotations:
              summary: "Team A (seat s1) needs a new login, and is out until then."
              description: "Its token was revoked, or the account was deactivated. Sign it in again in codex-lb, or remove it there."
      - {alertname: CodexAccountNeedsLogin, eval_time: 16m} # paused

  - name: a model's limit on an account with no alias, with no known end
    interval: 1m
    input_series:
      - series: 'codexlb_account_info{codexlb_account_id="b"}'
        values: 1x5
      - series: 'codexlb_account_state{codexlb_account_id="b", codexlb_limit_family="gpt-reserve", codexlb_state="blocked"}'
        values: 1x5
      - series: 'codexlb_account_blocked_since{codexlb_account_id="b", codexlb_limit_family="gpt-reserve", codexlb_block_reason="credits"}'
        values: 1x5
    alert_rule_test:
      - alertname: CodexAccountBlocked
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: info, codexlb_account_id: b, codexlb_limit_family: gpt-reserve}
            exp_annotations: {summary: "Account b is blocked on gpt-reserve, with no known end.", description: *wait}

  - name: the last of two seats goes out; a second instance and a model limit add none
    interval: 1m
    input_series:
      - series: 'codexlb_account_available{codexlb_account_id="a", codexlb_limit_family="codex", codexlb_seat="s1"}'
        values: 0x40
      - series: 'codexlb_account_available{codexlb_account_id="b", codexlb_limit_family="codex"}'
        values: 1x19 0x20
      - series: 'codexlb_account_available{codexlb_account_id="b", codexlb_limit_family="codex", instance="other"}'
        values: 1x40
      - series: 'codexlb_account_available{codexlb_account_id="b", codexlb_limit_family="gpt-reserve"}'
        values: 1x40
      - series: 'codexlb_pool_next_reset_at'
        values: 7200x29 stale
    alert_rule_test:
      - {alertname: CodexPoolEmpty, eval_time: 19m} # one is left
      - alertname: CodexPoolEmpty
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No account can take a request until 1970-01-01 02:00:00 +0000 UTC."
              description: &fail "Requests fail until one returns. Resume or add an account, or add credits, to end it sooner."
      - alertname: CodexPoolEmpty
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No account can take a request, and none is due back.", description: *fail}

  - name: the pool is low from minute 10, and running dry from minute 20
    interval: 1m
    input_series:
      - series: 'codexlb_pool_state{codexlb_pool_state="low"}'
        values: 0x9 1x9 0x9
      - series: 'codexlb_pool_state{codexlb_pool_state="running_dry"}'
        values: 0x19 1x9
      - series: 'codexlb_pool_available'
        values: 1x30
      - series: 'codexlb_pool_exhausts_at'
        values: 10800x30
    alert_rule_test:
      - {alertname: CodexPoolLow, eval_time: 9m}
      - alertname: CodexPoolLow
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "The pool is low: 1 left."
              description: "`quotalog status` says who is out and until when. Put off heavy work until then, or add accounts or credits."
      - {alertname: CodexPoolRunningDry, eval_time: 19m}
      - {alertname: CodexPoolLow, eval_time: 20m}
      - alertname: CodexPoolRunningDry
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "The pool is running dry: no account is forecast to be free at 1970-01-01 03:00:00 +0000 UTC."
              description: "Slow the heaviest clients down, or add accounts or credits. `quotalog status` shows which windows fill first."

  - name: an input is unreadable for two minutes, and later for long
    interval: 1m
    input_series:
      - series: 'quotalog_input_unreadable{job="quotalog", instance="a"}'
        values: 0 1 1 0x6 1x10
    alert_rule_test:
      - {alertname: QuotalogInputUnreadable, eval_time: 7m}
      - alertname: QuotalogInputUnreadable
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: quotalog, instance: a}
            exp_annotations:
              summary: "quotalog cannot read one of its inputs, so its answers may be wrong."
              description: "quotalog's stderr names the input and the cause. Check that it exists, and that quotalog may read it."

  - name: quotalog stops at minute 20
    interval: 1m
    input_series:
      - series: 'codexlb_pool_accounts'
        values: 3x19 stale
    alert_rule_test:
      - {alertname: QuotalogSilent, eval_time: 19m} # running
      - {alertname: QuotalogSilent, eval_time: 29m} # too new
      - alertname: QuotalogSilent
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "quotalog has reported nothing about the pool for 10 minutes."
              description: "No other alert about accounts can fire. Check that `quotalog tail` runs, that its /ready answers 200, and that this server gets its data."

  - name: pushes fail, then lag, then are refused
    interval: 1m
    input_series:
      - series: 'quotalog_delivery_failing{job="quotalog", instance="a"}'
        values: 0x4 1 1 0x2 1x9 0x80
      - series: 'quotalog_lag_seconds{job="quotalog", instance="a"}'
        values: 3x29 400x9 3x60
      - series: 'quotalog_entries_refused_total{job="quotalog", instance="a", codexlb_reason="too_long"}'
        values: _x50 1x50
    alert_rule_test:
      - {alertname: QuotalogDeliveryFailing, eval_time: 12m} # a short failure
      - alertname: QuotalogDeliveryFailing
        eval_time: 16m
        exp_alerts: &failing
          - exp_labels: {severity: warning, job: quotalog, instance: a}
            exp_annotations:
              summary: "quotalog's entries reach Loki late or not at all."
              description: "quotalog's stderr has Loki's answer. Check the URL, the credentials and Loki's limits. A failed push is tried again, but a refused entry is lost."
      - {alertname: QuotalogDeliveryFailing, eval_time: 25m} # over
      - {alertname: QuotalogDeliveryFailing, eval_time: 36m, exp_alerts: *failing}
      - {alertname: QuotalogDeliveryFailing, eval_time: 56m, exp_alerts: *failing}
      - {alertname: QuotalogDeliveryFailing, eval_time: 70m} # over

  - name: the first finding makes the counter, and a later one moves it
    interval: 1m
    input_series:
      - series: 'quotalog_drift_findings_total{codexlb_drift_kind="field"}'
        values: _x10 1x89 2x20
    alert_rule_test:
      - {alertname: QuotalogFormatDrift, eval_time: 9m} # none yet
      - alertname: QuotalogFormatDrift
        eval_time: 12m
        exp_alerts: &drift
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "In the last hour, the input held something that quotalog does not understand."
              description: "Upstream or codex-lb may have changed a format, so a block could be missed. Run `quotalog probe`, and update quotalog or report the findings."
      - {alertname: QuotalogFormatDrift, eval_time: 80m} # over an hour ago
      - {alertname: QuotalogFormatDrift, eval_time: 102m, exp_alerts: *drift}
