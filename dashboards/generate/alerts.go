package main

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// alert is one rule, for both servers.
type alert struct {
	name, severity, summary, action string
	loki, prometheus                condition
}

// condition is a query that has to give an answer for some time.
type condition struct{ expr, wait string }

const (
	subject = "Account {{ $labels.codexlb_account_id }}{{ with $labels.codexlb_seat }} (seat {{ . }}){{ end }}"
	// dryWithin is six hours, in seconds.
	dryWithin = "21600"
)

func poolLow(available string) condition {
	return condition{fmt.Sprintf("(sum(%[1]s) > 0)\n<= count(%[1]s) / 3", available), "5m"}
}

func poolEmpty(available string) condition { return condition{"sum(" + available + ") == 0", "1m"} }

// blockedBy holds for the accounts whose last entry passes a test of its reason.
func blockedBy(test string) condition {
	return condition{stateEntries.json().now("{{ if "+test+" }}1{{ else }}0{{ end }}", who) + " == 1", "1m"}
}

func blockedSince(matcher string) condition {
	return condition{"group by (" + who + ") (codexlb_account_blocked_since{codexlb_block_reason" + matcher + "})", "1m"}
}

func noHeartbeat(span string) string {
	return fmt.Sprintf("absent_over_time(%s [%s])", stream("pool"), span)
}

// grew also holds for a counter that was born within the span, which increase alone would miss.
func grew(counter, span string) string {
	return fmt.Sprintf("increase(%[1]s[%[2]s]) > 0 or (%[1]s > 0 unless %[1]s offset %[2]s)", counter, span)
}

var alerts = []alert{
	{
		name: "CodexAccountBlocked", severity: "info",
		summary:    subject + " is blocked on {{ $labels.codexlb_limit_family }}.",
		action:     "It has run out of quota or credits. The Codex quota dashboard and `quotalog status` say until when. Wait for the reset, or add credits.",
		loki:       blockedBy(`and .codexlb_block_reason (ne .codexlb_block_reason "auth")`),
		prometheus: blockedSince(`!="auth"`),
	},
	{
		name: "CodexAccountNeedsLogin", severity: "warning",
		summary:    subject + " needs a new login.",
		action:     "Its token was revoked, or the account was deactivated, and no reset will end that. Sign it in again in codex-lb, or remove it there and set `ignore: true` for it in quotalog's config.",
		loki:       blockedBy(`eq .codexlb_block_reason "auth"`),
		prometheus: blockedSince(`="auth"`),
	},
	{
		name: "CodexPoolLow", severity: "warning",
		summary:    "A third of the pool or less is available: {{ $value }} left.",
		action:     "See on the Codex quota dashboard when the next account returns. Put off heavy work until then, or add accounts or credits.",
		loki:       poolLow(pool.now("codexlb_available", who)),
		prometheus: poolLow(poolAvailable),
	},
	{
		name: "CodexPoolEmpty", severity: "critical",
		summary:    "No account can take a request.",
		action:     "Requests fail until one returns; `quotalog next` says when. Add an account or credits to end it sooner.",
		loki:       poolEmpty(pool.now("codexlb_available", who)),
		prometheus: poolEmpty(poolAvailable),
	},
	{
		name: "CodexPoolRunningDry", severity: "warning",
		summary:    "At the recent pace, no account will be free in {{ $value | humanizeDuration }}.",
		action:     "Slow the heaviest clients down, or add accounts or credits. The Forecast panel shows which windows fill first.",
		loki:       condition{"(" + soonestDry("{{ sub .codexlb_pool_exhausts_at (unixEpoch __timestamp__) }}") + " > 0) < " + dryWithin, "15m"},
		prometheus: condition{"(min(codexlb_pool_exhausts_at) - time() > 0) < " + dryWithin, "15m"},
	},
	{
		name: "QuotalogSilent", severity: "critical",
		summary:    "quotalog has reported nothing about the pool for 10 minutes.",
		action:     "No other alert about accounts can fire. Check that `quotalog tail` runs, that its /ready answers 200, and that this server gets its data.",
		loki:       condition{noHeartbeat("9m"), "1m"},
		prometheus: condition{"absent(codexlb_pool_accounts)", "10m"},
	},
	{
		name: "QuotalogDeliveryFailing", severity: "warning",
		summary: "quotalog's entries reach Loki late or not at all.",
		action:  "quotalog's stderr has Loki's answer. Check the URL, the credentials and Loki's limits. A failed push is tried again, but a refused entry is lost.",
		loki:    condition{noHeartbeat("3m") + "\nunless " + noHeartbeat("9m"), "1m"},
		prometheus: condition{"group by (job, instance) (quotalog_delivery_failing == 1 or quotalog_lag_seconds > 300\nor " +
			grew(`quotalog_entries_refused_total{codexlb_reason!="max_age"}`, "15m") + ")", "5m"},
	},
	{
		name: "QuotalogFormatDrift", severity: "warning",
		summary:    "In the last hour, the input held something that quotalog does not understand.",
		action:     "Upstream or codex-lb may have changed a format, so a block could be missed. Run `quotalog probe` on the archive, and update quotalog or report the findings.",
		loki:       condition{drifted("1h") + " > 0", "1m"},
		prometheus: condition{"group(" + grew("quotalog_drift_findings_total", "1h") + ")", "1m"},
	},
}

type rule struct {
	Alert       string            `yaml:"alert"`
	Expr        string            `yaml:"expr"`
	For         string            `yaml:"for"`
	Labels      map[string]string `yaml:"labels"`
	Annotations map[string]string `yaml:"annotations"`
}

type ruleGroup struct {
	Name  string `yaml:"name"`
	Rules []rule `yaml:"rules"`
}

// ruleFile gives the alerts with one server's conditions.
func ruleFile(of func(alert) condition) ([]byte, error) {
	group := ruleGroup{Name: "quotalog"}
	for _, a := range alerts {
		group.Rules = append(group.Rules, rule{
			Alert: a.name, Expr: of(a).expr, For: of(a).wait,
			Labels:      map[string]string{"severity": a.severity},
			Annotations: map[string]string{"summary": a.summary, "description": a.action},
		})
	}
	out := bytes.NewBufferString("# Generated by `just dashboards` from dashboards/generate/alerts.go.\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	err := encoder.Encode(map[string][]ruleGroup{"groups": {group}})
	return out.Bytes(), err
}
