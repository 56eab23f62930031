package main

import "github.com/grafana/grafana-foundation-sdk/go/units"

func metricTiles() []panel {
	const alive = "0 * max(codexlb_pool_accounts)"
	until := func(instant string) string { return "clamp_min(" + instant + " - time(), 0)" }
	tiles := overview{
		alive:     alive,
		state:     poolScale.promql(""),
		available: "sum(" + poolAvailable + ")",
		accounts:  "count(" + poolAvailable + ")",
		returns:   titled(withName(until("max by (" + who + `) (codexlb_account_returns_at{codexlb_limit_family="codex"})`))),
		runsDry:   until("min(codexlb_pool_exhausts_at)"),
	}.tiles()
	return append(tiles,
		panel{
			title: "Failing deliveries", about: "Instances of quotalog whose last push to Loki failed and is being retried.",
			unit: units.Short, size: tile, look: trouble("red"), queries: instant("sum(quotalog_delivery_failing)"),
		},
		panel{
			title: "Unknown formats", about: "Things in the input that quotalog has not understood since it started. `quotalog probe` names them.",
			unit: units.Short, size: tile, look: trouble("orange"), queries: instant("sum(quotalog_drift_findings_total) or " + alive),
		},
	)
}

// Each of these tables has two queries or more: with one, Grafana would name its column differently.

func metricOutTable() panel {
	out := "(min by (" + who + ") (codexlb_account_available{" + bothMatchers + "}) == 0)"
	ofOut := func(expr string) string { return "(" + expr + ")\nand on (" + who + ") " + out }
	returns := highest("codexlb_account_returns_at", who)
	why := format{width: asText.width, mappings: mappings(append(accountScale.byPlace(), meaning{never, silent, "red"})...)}
	unknown := labelled("absent(codexlb_pool_accounts) * "+never, "account", "Unknown")
	lastFull := "topk by (" + who + ") (1, " + highest("codexlb_rate_limit_reset_at", whoAndWindow) + " and " + highest("codexlb_rate_limit_used_percent", whoAndWindow) + " >= 100)"
	return panel{title: "Who is out", about: aboutOut, empty: "Nobody is out", size: lead}.withColumns(
		accountColumn,
		column{title: "Why", format: why, expr: titled(withName(ofOut(accountScale.promql(who)))) + "\nor " + unknown},
		column{title: "Back at", format: asDate, expr: ofOut(millis(returns))},
		column{title: "Back in", format: asDuration, expr: ofOut(returns + " - time()")},
		column{title: "Window", label: "codexlb_window", format: format{width: 75}},
		limitColumn, seatColumn,
		column{expr: ofOut(lastFull)},
		column{expr: ofOut(returns + " or " + out + " + 1e12"), order: ascending},
	)
}

func metricTables() []panel {
	account, window := accountColumn, column{title: "Window", label: "codexlb_window", format: asWord}
	account.order = ascending
	ofAccount := func(metric string) string {
		return highest("codexlb_account_available", who) + " * 0\n+ on (" + seats + ") group_left () max by (" + seats + ") (" + metric + ")"
	}
	yesOrNo := format{unit: units.NoUnit, width: 110, mappings: mappings(meaning{"0", "no", "text"}, meaning{"1", "yes", "orange"})}
	perWindow := func(metric string) string { return highest(metric, whoAndWindow) }
	return []panel{
		panel{
			title: "Accounts", size: size{24, 14}, empty: "No metrics for this selection",
			about: "Each account's state. A paused one keeps its block. Held until is the end of codex-lb's own hold, which can outlast its cause.",
		}.withColumns(
			account, limitColumn,
			column{title: "State", format: asState, expr: titled(withName(selectedPlaces))},
			column{title: "Limit reached", format: yesOrNo, expr: highest("codexlb_rate_limit_limit_reached", who)},
			column{title: "Blocked", format: yesOrNo, expr: highest("codexlb_account_blocked", who)},
			column{title: "Blocked until", format: asDate, expr: millis(highest("codexlb_account_blocked_until", who))},
			column{title: "Held until", format: asDate, expr: ofAccount(millis("codexlb_account_benched_until"))},
			column{title: "Credits", format: asCount, expr: ofAccount("codexlb_credits_balance")},
			planColumn, seatColumn, idColumn,
			column{expr: highest("codexlb_account_available", who) + "\n* on (" + seats + ") group_left (codexlb_plan_type) topk by (" + seats + ") (1, codexlb_account_info)"},
		),
		panel{
			title: "Windows", size: size{14, 10}, empty: "No window is reported",
			about: "Each window's usage and reset, when it is forecast to fill if that comes first, and what the whole of it holds in codex-lb's estimate of cost.",
		}.withColumns(
			accountColumn, limitColumn, window,
			column{title: "Used", format: asGauge, expr: titled(withName(perWindow("codexlb_rate_limit_used_percent"))), order: descending},
			column{title: "Resets", format: asDate, expr: millis(perWindow("codexlb_rate_limit_reset_at"))},
			column{title: "Full at", format: asDate, expr: millis(perWindow("codexlb_rate_limit_exhausts_at"))},
			column{title: "Holds", format: asDollars, expr: perWindow("codexlb_rate_limit_size_usd")},
		),
		panel{
			title: "Quota at the last refusal", size: size{10, 10}, empty: "No refusal has reported its quota",
			about: "What each account's last refusal said about its windows. Only the archive has this.",
		}.withColumns(
			accountColumn, limitColumn, window,
			column{title: "Used", format: asPercent, expr: titled(withName(perWindow("codexlb_quota_failure_used_percent"))), order: descending},
			column{title: "Time to reset", format: asDuration, expr: perWindow("codexlb_quota_failure_reset_after")},
		),
	}
}
