package main

import (
	"bytes"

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
	subject = "{{ with $labels.codexlb_account_name }}{{ . }}{{ else }}Account {{ $labels.codexlb_account_id }}{{ end }}" +
		"{{ with $labels.codexlb_seat }} (seat {{ . }}){{ end }}"
	// An alert whose value is an instant has 0 for an unknown one.
	atValue = "{{ humanizeTimestamp $value }}"
)

// blockedOnLoki holds for the accounts whose last entry is a block of some reason. Its value is when they return.
func blockedOnLoki(compare string) condition {
	test := `and (eq .codexlb_state "blocked") (` + compare + ` .codexlb_block_reason "auth")`
	return condition{stateEntries.json().when(test, "or .codexlb_returns_at 0", named), "1m"}
}

func blockedOnPrometheus(compare string) condition {
	blocks := "group by (" + who + ") (" + blockedFor(compare+`"auth"`) + ")"
	return condition{withName("(max by (" + who + ") (codexlb_account_returns_at) or 0 * " + blocks + ")\nand " + blocks), "1m"}
}

// The pool's state is damped where it is made, so its alerts add no wait of their own.

func poolOnLoki(state, field string) condition {
	return condition{"max" + poolEntries.when(is("codexlb_pool_state", state), "or ."+field+" 0", "service_name"), "0s"}
}

func poolOnPrometheus(state, metric string) condition {
	return condition{"(min(" + metric + ") or vector(0))\nand on () " + poolIs(state), "0s"}
}

// emptyPool counts the accounts, since each of several writers may know only some of the blocks.
func emptyPool(nextReturn, available string) condition {
	return condition{"(min(" + nextReturn + ") or vector(0))\nand (sum(" + available + ") == 0)", "1m"}
}

var alerts = []alert{
	{
		name: "CodexAccountBlocked", severity: "info",
		summary: subject + ` is blocked{{ if ne $labels.codexlb_limit_family "codex" }} on {{ $labels.codexlb_limit_family }}{{ end }}` +
			"{{ if $value }} until " + atValue + "{{ else }}, with no known end{{ end }}.",
		action:     "It has run out of quota or credits. Wait for the reset, or add credits.",
		loki:       blockedOnLoki("ne"),
		prometheus: blockedOnPrometheus("!="),
	},
	{
		name: "CodexAccountNeedsLogin", severity: "warning",
		summary:    subject + " needs a new login, and is out until then.",
		action:     "Its token was revoked, or the account was deactivated. Sign it in again in codex-lb, or remove it there.",
		loki:       blockedOnLoki("eq"),
		prometheus: blockedOnPrometheus("="),
	},
	{
		name: "CodexPoolLow", severity: "warning",
		summary:    "The pool is low: {{ $value }} left.",
		action:     "`quotalog status` says who is out and until when. Put off heavy work until then, or add accounts or credits.",
		loki:       poolOnLoki("low", "codexlb_pool_available"),
		prometheus: poolOnPrometheus("low", "codexlb_pool_available"),
	},
	{
		name: "CodexPoolEmpty", severity: "critical",
		summary:    "No account can take a request{{ if $value }} until " + atValue + "{{ else }}, and none is due back{{ end }}.",
		action:     "Requests fail until one returns. Resume or add an account, or add credits, to end it sooner.",
		loki:       emptyPool(poolEntries.current("codexlb_pool_next_reset_at", "service_name"), poolStates.now("codexlb_available", who)),
		prometheus: emptyPool("codexlb_pool_next_reset_at", poolAvailable),
	},
	{
		name: "CodexPoolRunningDry", severity: "warning",
		summary:    "The pool is running dry{{ if $value }}: no account is forecast to be free at " + atValue + "{{ end }}.",
		action:     "Slow the heaviest clients down, or add accounts or credits. `quotalog status` shows which windows fill first.",
		loki:       poolOnLoki("running_dry", "codexlb_pool_exhausts_at"),
		prometheus: poolOnPrometheus("running_dry", "codexlb_pool_exhausts_at"),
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
			grew("quotalog_entries_refused_total", "15m") + ")", "5m"},
	},
	{
		// Loki sees this as heartbeats that stop.
		name: "QuotalogInputUnreadable", severity: "warning",
		summary:    "quotalog cannot read one of its inputs, so its answers may be wrong.",
		action:     "quotalog's stderr names the input and the cause. Check that it exists, and that quotalog may read it.",
		prometheus: condition{"group by (job, instance) (quotalog_input_unreadable > 0)", "5m"},
	},
	{
		name: "QuotalogFormatDrift", severity: "warning",
		summary:    "In the last hour, the input held something that quotalog does not understand.",
		action:     "Upstream or codex-lb may have changed a format, so a block could be missed. Run `quotalog probe`, and update quotalog or report the findings.",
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
		if of(a).expr == "" {
			continue
		}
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
