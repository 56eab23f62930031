# promtool test rules prometheus_test.yaml
rule_files: [prometheus.yaml]
tests:
  - name: a block for quota, which then becomes one for a lost login
    interval: 1m
    input_series:
      - series: 'codexlb_account_blocked_since{codexlb_account_id="a", codexlb_limit_family="codex", codexlb_seat="s1", codexlb_block_reason="quota"}'
        values: _x5 300x4 stale
      - series: 'codexlb_account_blocked_since{codexlb_account_id="a", codexlb_limit_family="codex", codexlb_seat="s1", codexlb_block_reason="auth"}'
        values: _x10 300x4 stale
    alert_rule_test:
      - {alertname: CodexAccountBlocked, eval_time: 5m} # too new
      - alertname: CodexAccountBlocked
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: info, codexlb_account_id: a, codexlb_seat: s1, codexlb_limit_family: codex}
            exp_annotations:
              summary: "Account a (seat s1) is blocked on codex."
              description: "It has run out of quota or credits. The Codex quota dashboard and `quotalog status` say until when. Wait for the reset, or add credits."
      - {alertname: CodexAccountNeedsLogin, eval_time: 7m} # another reason
      - {alertname: CodexAccountBlocked, eval_time: 12m} # another reason
      - alertname: CodexAccountNeedsLogin
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, codexlb_account_id: a, codexlb_seat: s1, codexlb_limit_family: codex}
            exp_annotations:
              summary: "Account a (seat s1) needs a new login."
              description: "Its token was revoked, or the account was deactivated, and no reset will end that. Sign it in again in codex-lb, or remove it there and set `ignore: true` for it in quotalog's config."
      - {alertname: CodexAccountNeedsLogin, eval_time: 16m} # over

  - name: three seats go out one by one; a second instance and a model limit add none
    interval: 1m
    input_series:
      - series: 'codexlb_account_available{codexlb_account_id="a", codexlb_limit_family="codex", codexlb_seat="s1"}'
        values: 0x40
      - series: 'codexlb_account_available{codexlb_account_id="a", codexlb_limit_family="codex", codexlb_seat="s2"}'
        values: 1x9 0x30
      - series: 'codexlb_account_available{codexlb_account_id="b", codexlb_limit_family="codex"}'
        values: 1x19 0x20
      - series: 'codexlb_account_available{codexlb_account_id="b", codexlb_limit_family="codex", instance="other"}'
        values: 1x40
      - series: 'codexlb_account_available{codexlb_account_id="b", codexlb_limit_family="gpt-reserve"}'
        values: 1x40
    alert_rule_test:
      - {alertname: CodexPoolLow, eval_time: 9m} # two of three
      - {alertname: CodexPoolLow, eval_time: 14m} # too new
      - alertname: CodexPoolLow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "A third of the pool or less is available: 1 left."
              description: "See on the Codex quota dashboard when the next account returns. Put off heavy work until then, or add accounts or credits."
      - {alertname: CodexPoolEmpty, eval_time: 19m} # one is left
      - alertname: CodexPoolEmpty
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No account can take a request."
              description: "Requests fail until one returns; `quotalog next` says when. Add an account or credits to end it sooner."
      - {alertname: CodexPoolLow, eval_time: 30m} # empty is not low

  - name: the forecast comes within six hours at minute 60
    interval: 1m
    input_series:
      - series: 'codexlb_pool_exhausts_at'
        values: 25199x120
    alert_rule_test:
      - {alertname: CodexPoolRunningDry, eval_time: 59m} # too far off
      - {alertname: CodexPoolRunningDry, eval_time: 74m} # too new
      - alertname: CodexPoolRunningDry
        eval_time: 80m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "At the recent pace, no account will be free in 5h 39m 59s."
              description: "Slow the heaviest clients down, or add accounts or credits. The Forecast panel shows which windows fill first."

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
      - series: 'quotalog_entries_refused_total{job="quotalog", instance="a", codexlb_reason="max_age"}'
        values: 1000+10x100
      - series: 'quotalog_entries_refused_total{job="quotalog", instance="a", codexlb_reason="too_long"}'
        values: _x50 1x50
    alert_rule_test:
      - {alertname: QuotalogDeliveryFailing, eval_time: 12m} # a short failure, and entries left out for their age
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
              description: "Upstream or codex-lb may have changed a format, so a block could be missed. Run `quotalog probe` on the archive, and update quotalog or report the findings."
      - {alertname: QuotalogFormatDrift, eval_time: 80m} # over an hour ago
      - {alertname: QuotalogFormatDrift, eval_time: 102m, exp_alerts: *drift}
