package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

const (
	accountMatcher = "codexlb_account_id=~`${account:regex}`"
	bothMatchers   = accountMatcher + ", " + familyFilter
	seats          = "codexlb_account_id, codexlb_seat"
	whoAndWindow   = who + ", codexlb_window"
	idLegend       = "{{codexlb_account_id}} {{codexlb_seat}} {{codexlb_limit_family}}"
)

// Where several instances report one account, the worst news stands.
const (
	poolAvailable = "min by (" + who + `) (codexlb_account_available{codexlb_limit_family="codex"})`
	poolBlocked   = "max by (" + who + `) (codexlb_account_blocked{codexlb_limit_family="codex"})`
)

// highest gives a metric for the selected accounts and families.
func highest(metric, by string) string {
	return fmt.Sprintf("max by (%s) (%s{%s})", by, metric, bothMatchers)
}

func metricsBoard() board {
	return board{
		uid: "quotalog-metrics", title: "Codex quota: metrics and health", source: prometheusSource,
		about: "The pool as Prometheus sees it, and the health of quotalog itself.",
		variables: []cog.Builder[dashboard.VariableModel]{
			labelVariable("account", "Account", "codexlb_account_id").Current(chosen("All", "$__all")),
			labelVariable("family", "Family", "codexlb_limit_family").Current(chosen("codex", "codex")),
		},
		rows: []row{
			{"Now", append(metricTiles(), metricTables()...)},
			{"History", metricHistory()},
			{"quotalog", health()},
		},
	}
}

func labelVariable(name, title, label string) *dashboard.QueryVariableBuilder {
	return dashboard.NewQueryVariableBuilder(name).Label(title).Datasource(prometheusSource.ref()).
		Query(dashboard.StringOrMap{String: new("label_values(codexlb_account_blocked, " + label + ")")}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc).
		Multi(true).IncludeAll(true).AllValue(".*")
}

func metricTiles() []panel {
	const absent = "Not ready"
	return []panel{
		{
			title: "Available", about: "Accounts in the whole pool that can take a request. They appear once quotalog has read its backlog.",
			unit: units.Short, empty: absent, size: tile, look: number("red", "green"), queries: instant("sum(" + poolAvailable + ")"),
		},
		{
			title: "Blocked", about: "Accounts in the whole pool that upstream refuses.",
			unit: units.Short, empty: absent, size: tile, look: number("green", "red"), queries: instant("sum(" + poolBlocked + ")"),
		},
		{
			title: "Next account returns", about: "When the next blocked or full account is free again.",
			unit: units.DateTimeFromNow, empty: "None due", size: tile, look: number("text", "text"),
			queries: instant(millis("min(codexlb_pool_next_reset_at)")),
		},
		{
			title: "Pool runs dry", about: "When no account would be free at the recent pace, counting resets.",
			unit: units.DateTimeFromNow, empty: absent, size: tile, look: forecast(),
			queries: instant(millis("min(codexlb_pool_exhausts_at)") + " or 0 * max(codexlb_pool_accounts)"),
		},
		{
			title: "Failing deliveries", about: "Instances of quotalog whose last push to Loki failed and is being retried.",
			unit: units.Short, empty: "Not running", size: tile, look: number("green", "red"), queries: instant("sum(quotalog_delivery_failing)"),
		},
		{
			title: "Unknown formats", about: "Things in the input that quotalog has not understood since it started. `quotalog probe` names them.",
			unit: units.Short, empty: "Not running", size: tile, look: number("green", "orange"),
			queries: instant("sum(quotalog_drift_findings_total) or 0 * sum(quotalog_read_lines_total)"),
		},
	}
}

// Each of these has two queries or more: with one, Grafana would name its column differently.
func metricTables() []panel {
	id, window := column{title: "Account id", label: "codexlb_account_id"}, column{title: "Window", label: "codexlb_window"}
	return []panel{
		panel{title: "Blocked accounts", about: "Who is blocked, why and until when.", empty: "No block is reported", size: half}.withColumns(
			id, seatColumn, familyColumn, column{title: "Reason", label: "codexlb_block_reason"},
			column{title: "Since", unit: units.DatetimeISONotToday, expr: millis(highest("codexlb_account_blocked_since", who+", codexlb_block_reason"))},
			column{title: "Resets in", unit: units.DurationSeconds, expr: highest("codexlb_account_blocked_until", who) + " - time()", order: ascending},
		),
		panel{title: "Accounts", about: "Each account's alias, plan and credits, and whether it can take a request.", size: half}.withColumns(
			id, seatColumn, column{title: "Alias", label: "codexlb_account_name"}, column{title: "Plan", label: "codexlb_plan_type"},
			column{
				title: "Available", unit: units.NoUnit, meanings: []meaning{{"0", "no", "red"}, {"1", "yes", "green"}}, order: ascending,
				expr: fmt.Sprintf("max by (%[1]s, codexlb_account_name, codexlb_plan_type) (codexlb_account_info{%[2]s}) * on (%[1]s) group_left () %[3]s",
					seats, accountMatcher, poolAvailable),
			},
			column{title: "Credits", unit: units.Short, expr: fmt.Sprintf("min by (%s) (codexlb_credits_balance{%s})", seats, accountMatcher)},
		),
		panel{title: "Windows", about: "Each current window: its usage, its reset, and when it fills if that comes first.", size: half}.withColumns(
			id, seatColumn, familyColumn, window,
			column{title: "Used", unit: units.Percent, expr: highest("codexlb_rate_limit_used_percent", whoAndWindow), order: descending},
			column{title: "Resets", unit: units.DateTimeFromNow, expr: millis(highest("codexlb_rate_limit_reset_at", whoAndWindow))},
			column{title: "Full", unit: units.DateTimeFromNow, expr: millis(highest("codexlb_rate_limit_exhausts_at", whoAndWindow))},
		),
		panel{title: "Quota at the last refusal", about: "What each account's last refusal said about its windows.", size: half}.withColumns(
			id, seatColumn, familyColumn, window,
			column{title: "Used", unit: units.Percent, expr: highest("codexlb_quota_failure_used_percent", whoAndWindow), order: descending},
			column{title: "Time to reset", unit: units.DurationSeconds, expr: highest("codexlb_quota_failure_reset_after", whoAndWindow)},
		),
	}
}

// runningTotal draws a counter as it stands. Its series is born with its first
// event, which a rate would miss.
func runningTotal(title, about, metric, by, legend string) panel {
	return panel{
		title: title, about: about + " A running total since quotalog started.",
		unit: units.Short, empty: "None", size: third, look: lines().Decimals(0),
		queries: overTime("sum by ("+by+") ("+metric+") > 0", legend),
	}
}

func metricHistory() []panel {
	return []panel{
		{
			title: "Limit reached", about: "Whether upstream calls each limit reached, or refuses on it. An account on credits has reached it and still works.",
			unit: units.NoUnit, size: tall, look: timeline(meaning{"0", "room left", "green"}, meaning{"1", "reached", "red"}),
			queries: overTime(highest("codexlb_rate_limit_limit_reached", who), idLegend),
		},
		{
			title: "Usage", about: "How much of each window is used. A line ends when its window resets or goes away.",
			unit: units.Percent, size: wide, look: percents(),
			queries: overTime(highest("codexlb_rate_limit_used_percent", whoAndWindow), idLegend+" {{codexlb_window}}"),
		},
		{
			title: "Pool", about: "The pool's counts, as each instance of quotalog sees them.",
			unit: units.Short, size: third, look: lines().Decimals(0),
			queries: []query{
				{expr: "codexlb_pool_accounts", legend: "accounts {{instance}}"},
				{expr: "codexlb_pool_available", legend: "available {{instance}}"},
				{expr: "codexlb_pool_blocked", legend: "blocked {{instance}}"},
			},
		},
		runningTotal("Refusals", "Requests refused for quota or credits.", "codexlb_quota_failures_total{"+bothMatchers+"}", who, idLegend),
		runningTotal("Errors by class", "Failures other than refusals.", "codexlb_errors_total{"+accountMatcher+"}", "codexlb_error_class", "{{codexlb_error_class}}"),
	}
}

func health() []panel {
	rate := func(metric, legend string) query {
		return query{expr: "rate(" + metric + "[$__rate_interval])", legend: legend + "{{instance}}"}
	}
	quarter := size{6, 8}
	panels := []panel{
		{
			title: "Lag", about: "How far the delivered entries are behind the clock. A few seconds is normal.",
			unit: units.Seconds, look: lines(), queries: overTime("quotalog_lag_seconds", "{{instance}}"),
		},
		{
			title: "Bytes read", about: "Input read, as stored on disk.",
			unit: units.BytesPerSecondSI, look: lines(), queries: []query{rate("quotalog_read_bytes_total", "")},
		},
		{
			title: "Lines read", about: "Lines of input read. Few of them give an entry.",
			unit: units.CountsPerSecond, look: lines(), queries: []query{rate("quotalog_read_lines_total", "")},
		},
		{
			title: "Delivery", about: "Entries that Loki accepted, and entries sent again after a failed push.",
			unit: units.CountsPerSecond, look: lines(),
			queries: []query{rate("quotalog_entries_delivered_total", "delivered "), rate("quotalog_entries_retried_total", "retried ")},
		},
		runningTotal("Entries refused", "Entries that Loki refused for good, or that were too old to send.", "quotalog_entries_refused_total", "codexlb_reason", "{{codexlb_reason}}"),
		runningTotal("Lines skipped", "Lines, or parts of them, that could not be used.", "quotalog_skipped_total", "codexlb_reason", "{{codexlb_reason}}"),
		runningTotal("Format drift", "Things in the input that quotalog did not understand.", "quotalog_drift_findings_total", "codexlb_drift_kind", "{{codexlb_drift_kind}}"),
		runningTotal("Attribute overflows", "Values shown as `_overflow` because their attribute reached its cap.", "quotalog_attribute_overflows_total", "codexlb_attribute", "{{codexlb_attribute}}"),
	}
	for i := range panels {
		panels[i].size = quarter
	}
	return panels
}
