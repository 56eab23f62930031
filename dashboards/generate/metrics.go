package main

import (
	"fmt"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

func metricsBoard() board {
	return board{
		uid: "quotalog-metrics", title: "Codex quota: metrics and health", source: prometheusSource,
		about: "The pool as Prometheus sees it, and the health of quotalog itself.",
		variables: []cog.Builder[dashboard.VariableModel]{
			labelVariable("account", "Account id", "codexlb_account_id").Current(chosen("All", "$__all")),
			labelVariable("family", "Family", "codexlb_limit_family").Current(chosen("codex", "codex")),
		},
		rows: []row{
			{title: "Now", panels: ofThePresent(slices.Concat([]panel{metricOutTable()}, metricTiles(), metricTables())...)},
			{title: "History", panels: metricHistory()},
			{title: "Who used the quota", panels: metricUsage()},
			{title: "quotalog", panels: health()},
			{title: "Other windows", folded: true, panels: windowGraphs(windows[2:], usedOnPrometheus)},
		},
	}
}

func labelVariable(name, title, label string) *dashboard.QueryVariableBuilder {
	return dashboard.NewQueryVariableBuilder(name).Label(title).Datasource(prometheusSource.ref()).
		Query(dashboard.StringOrMap{String: new("label_values(codexlb_account_blocked, " + label + ")")}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc).
		Multi(true).IncludeAll(true).AllValue(".*")
}

// selectedPlaces has each selected limit's place in accountScale.
var selectedPlaces = accountScale.promql(who) + "\nand " + highest("codexlb_account_available", who)

// runningTotal draws a counter as it stands. Its series is born with its first
// event, which a rate would miss.
func runningTotal(title, about string, queries []query) panel {
	return panel{
		title: title, about: about + " A running total since quotalog started.",
		unit: units.Short, empty: "None", size: quarter, look: counts(), queries: queries,
	}
}

func total(metric, by string) string { return "sum by (" + by + ") (" + metric + ") > 0" }

func totalBy(metric, label string) []query { return overTime(total(metric, label), "{{"+label+"}}") }

func metricHistory() []panel {
	return slices.Concat([]panel{
		{
			title: "Pool state", about: "The state of the pool. A gap is a time with no metrics.",
			unit: units.NoUnit, size: size{24, 4}, look: poolTimeline(), queries: overTime(poolScale.promql(""), "pool"),
		},
		{title: "State", about: aboutStates, unit: units.NoUnit, size: tall, look: accountTimeline(), queries: byAccount(withName(selectedPlaces))},
		{
			title: "Available accounts", about: "The accounts that could take a request, the size of the pool, and why the others could not.",
			unit: units.Short, size: quarter, look: availability("blocked", "benched", "paused"),
			queries: []query{
				{expr: "min(codexlb_pool_available)", legend: "available"},
				{expr: "max(codexlb_pool_accounts)", legend: "accounts"},
				{expr: "max(codexlb_pool_blocked)", legend: "blocked"},
				{expr: "max(codexlb_pool_benched)", legend: "benched"},
				{expr: "max(codexlb_pool_paused)", legend: "paused"},
			},
		},
		runningTotal("Failed requests", "Requests that failed for want of an account.", overTime("max(codexlb_pool_failed_requests_total)", "failed")),
		runningTotal("Refusals", "Requests refused for quota or credits.", byAccount(withName(total("codexlb_quota_failures_total{"+bothMatchers+"}", who)))),
		runningTotal("Errors by class", "Failures other than refusals.", totalBy("codexlb_errors_total{"+accountMatcher+"}", "codexlb_error_class")),
	}, windowGraphs(windows[:2], usedOnPrometheus))
}

func usedOnPrometheus(kind string) string {
	return withName(ofWindow("codexlb_rate_limit_used_percent", kind))
}

func ofWindow(metric, kind string) string {
	return fmt.Sprintf("max by (%s) (%s{%s, codexlb_window=%q})", who, metric, bothMatchers, kind)
}

func metricUsage() []panel {
	table := func(title string, first column, sum func(counter string) string) panel {
		return panel{
			title: title, size: wide, empty: "No usage is reported",
			about: "What was used since quotalog started. The cost is codex-lb's estimate, and needs the store.",
		}.withColumns(first,
			column{title: "Cost", expr: sum("codexlb_usage_cost_usd_total"), format: asDollars, order: descending},
			column{title: "Requests", expr: sum("codexlb_usage_requests_total"), format: asCount},
			column{title: "Failed", expr: sum("codexlb_usage_failed_total"), format: asCount},
			column{title: "Input tokens", expr: sum("codexlb_usage_input_tokens_total"), format: asTokens},
			column{title: "Cached tokens", expr: sum("codexlb_usage_cached_tokens_total"), format: asTokens},
			column{title: "Output tokens", expr: sum("codexlb_usage_output_tokens_total"), format: asTokens},
		)
	}
	// Instances that read one store count the same requests.
	sum := func(counter, by string) string {
		return fmt.Sprintf("max by (%[1]s) (sum by (%[1]s, instance) (%[2]s))", by, counter)
	}
	return ofThePresent(
		table("Usage by API key", column{title: "API key", label: "key", format: asName},
			func(counter string) string { return byKey(sum(counter, "codexlb_api_key_id, codexlb_api_key_name")) }),
		table("Usage by model", column{title: "Model", label: "codexlb_model", format: asName},
			func(counter string) string { return sum(counter, "codexlb_model") }),
	)
}

func health() []panel {
	rate := func(metric, legend string) query {
		return query{expr: "rate(" + metric + "[$__rate_interval])", legend: legend + "{{instance}}"}
	}
	byStage := func(metric string) []query {
		return overTime("sum by (codexlb_stage) (rate("+metric+"[$__rate_interval]))", "{{codexlb_stage}}")
	}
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
			title: "Records read", about: "Lines of files and rows of the store. Few of them give an entry.",
			unit: units.CountsPerSecond, look: lines(), queries: []query{rate("quotalog_read_lines_total", "lines "), rate("quotalog_read_rows_total", "rows ")},
		},
		{
			title: "Unreadable inputs", about: "While an input cannot be read, quotalog's answers may be wrong.",
			unit: units.Short, look: counts().AxisSoftMax(1), queries: overTime("quotalog_input_unreadable", "{{instance}}"),
		},
		{
			title: "Into each stage", about: "The records that each stage of the chain was given.",
			unit: units.CountsPerSecond, look: lines(), queries: byStage("quotalog_stage_in_total"),
		},
		{
			title: "Out of each stage", about: "The records that each stage of the chain passed on.",
			unit: units.CountsPerSecond, look: lines(), queries: byStage("quotalog_stage_out_total"),
		},
		{
			title: "Delivery", about: "Entries that Loki accepted, and entries sent again after a failed push.",
			unit: units.CountsPerSecond, look: lines(),
			queries: []query{rate("quotalog_entries_delivered_total", "delivered "), rate("quotalog_entries_retried_total", "retried ")},
		},
		{
			title: "Accounts from the store", about: "1 while the accounts are those of codex-lb's store. At 0 they are only those that the logs have shown, so idle and paused ones are missing.",
			unit: units.Short, look: counts().AxisSoftMax(1), queries: overTime("codexlb_pool_listed", "{{instance}}"),
		},
		runningTotal("Entries refused", "Entries that Loki refused for good, or that were too old to send.", totalBy("quotalog_entries_refused_total", "codexlb_reason")),
		runningTotal("Lines skipped", "Lines, or parts of them, that could not be used.", totalBy("quotalog_skipped_total", "codexlb_reason")),
		runningTotal("Format drift", "Things in the input that quotalog did not understand.", totalBy("quotalog_drift_findings_total", "codexlb_drift_kind")),
		runningTotal("Attribute overflows", "Values shown as `_overflow` because their attribute reached its cap.", totalBy("quotalog_attribute_overflows_total", "codexlb_attribute")),
	}
	for i := range panels {
		panels[i].size = quarter
	}
	return panels
}
