package main

import (
	"slices"
	"strconv"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

func byAccount(expr string) []query {
	return overTime(titled(expr), "{{account}} {{codexlb_seat}} {{codexlb_limit_family}}")
}

var selectedStates = stateEntries.selected()

func quotaBoard() board {
	// Loki lists the values of stream labels only, and these two are structured metadata.
	account := dashboard.NewTextBoxVariableBuilder("account").Label("Account").
		Description("The start of an account's id or alias; empty for all.").
		DefaultValue(dashboard.StringOrMap{String: new("")}).Current(chosen("", ""))
	family := dashboard.NewCustomVariableBuilder("family").Label("Family").
		Description("The limit: codex is the whole account's. Type the name of one that is not listed.").
		Values(dashboard.StringOrMap{String: new("codex,gpt-5.3-codex-spark,gpt-reserve,code_review")}).
		Current(chosen("codex", "codex")).Multi(true).AllowCustomValue(true).IncludeAll(true).AllValue(".*")
	return board{
		uid: "quotalog-quota", title: "Codex quota", source: lokiSource,
		about:     "Who is blocked, why, until when, and whether the pool will last. It needs Loki alone.",
		variables: []cog.Builder[dashboard.VariableModel]{account, family},
		rows: []row{
			{"Now", append(poolTiles(), blockedTable(), accountTable(), forecastTable())},
			{"History", history()},
			{"Usage", usage()},
			{"Failures", failures()},
			{"Models and credits", []panel{modelTable(), credits()}},
			{"Log", []panel{enrichedLog()}},
		},
	}
}

var availableCount = "sum(" + pool.now("codexlb_available", who) + ")"

func poolTiles() []panel {
	const silent = "No heartbeat"
	return []panel{
		{
			title: "Available", about: "Accounts in the whole pool that can take a request: neither blocked nor full. Each seat counts.",
			unit: units.Short, empty: silent, size: tile, look: number("red", "green"), queries: instant(availableCount),
		},
		{
			title: "Blocked", about: "Accounts in the whole pool that upstream refuses, for quota, credits or a lost login.",
			unit: units.Short, empty: silent, size: tile, look: number("green", "red"),
			queries: instant("sum(" + pool.now("codexlb_blocked", who) + ")"),
		},
		{
			title: "Next block ends", about: "The earliest known end among the blocks in the whole pool.",
			unit: units.DateTimeFromNow, empty: "None due", size: tile, look: number("text", "text"),
			queries: instant(millis("min" + pool.current("codexlb_block_until", who))),
		},
		{
			title: "Pool runs dry", about: "When no account would be free at the recent pace, counting resets. The earliest forecast of the last 5 minutes.",
			unit: units.DateTimeFromNow, empty: silent, size: tile, look: forecast(),
			queries: instant(millis(soonestDry("{{ .codexlb_pool_exhausts_at }}")) + "\nor 0 * " + availableCount),
		},
		{
			title: "Unknown formats", about: "Records in the time range that held something quotalog does not understand. `quotalog probe` names it.",
			unit: units.Short, size: tile, look: number("green", "orange"), queries: instant(drifted("$__range") + " or vector(0)"),
		},
		{
			title: "Last heartbeat", about: "quotalog writes one a minute. After 5 minutes with none, the panels about the present are empty.",
			unit: units.DateTimeFromNow, empty: "Over an hour ago", size: tile, look: number("text", "text"),
			queries: instant("max(" + stream("pool").last(entryMillis, "1h", "service_name") + ")"),
		},
	}
}

const entryMillis = "{{ unixEpochMillis __timestamp__ }}"

func history() []panel {
	// A series holds numbers. The four words differ in length, which a
	// template finds in a fraction of the time that comparing them takes.
	byLength := slices.Clone(states)
	for i, s := range states {
		byLength[i].value = strconv.Itoa(len(s.value))
	}
	return []panel{
		{
			title: "State", about: "Each account's state. Full means that a window is at 100% with no refusal yet. A state shorter than a step can be missed; zoom in to see it.",
			unit: units.NoUnit, size: tall, look: timeline(byLength...),
			queries: byAccount(selectedStates.now("{{ len .codexlb_state }}", named)),
		},
		{
			title: "Available accounts", about: "Accounts in the whole pool that could take a request.",
			unit: units.Short, size: half, look: lines().Decimals(0).FillOpacity(20), queries: overTime(availableCount, "available"),
		},
		{
			title: "Time blocked", about: "How long each account was blocked in the time range: to the minute for up to 7 days, an estimate past that.",
			// The most points for which Grafana still rounds the step of 7 days to a minute.
			unit: units.NoUnit, empty: "No blocks", size: half, look: totals("Account", "Blocked for", units.DurationSeconds).Interval(heartbeat).MaxDataPoints(6800),
			queries: byAccount("(" + selectedStates.now("codexlb_blocked", named) + " == 1) * $__interval_ms / 1000"),
		},
	}
}

// windows are the kinds of window, the usual ones first.
var windows = []string{"5h", "7d", "1d", "30d"}

func windowField(kind, name string) string { return "codexlb_window_" + kind + "_" + name }

func usage() (panels []panel) {
	for _, kind := range windows {
		panels = append(panels, panel{
			title: kind + " window used", about: "How much of the " + kind + " window is used. An account has a line only while it has such a window.",
			unit: units.Percent, empty: "No account has this window", size: half, look: percents(),
			queries: byAccount(selectedStates.current(windowField(kind, "used_percent"), named)),
		})
	}
	return panels
}

func failures() []panel {
	return []panel{
		{
			title: "Refusals", about: "Requests that upstream refused for quota or credits, in each step.",
			unit: units.Short, empty: "No refusals", size: half, look: bars(),
			queries: byAccount("sum by (" + named + ") (" + refusals.distinct("$__auto", "codexlb_account_name") + ")"),
		},
		{
			title: "Errors by class", about: "Failures other than refusals, in each step. They belong to no family.",
			unit: units.Short, empty: "No errors", size: half, look: bars(),
			queries: overTime("sum by (codexlb_error_class) ("+stream("error").ofAccount().distinct("$__auto", "codexlb_error_class")+")", "{{codexlb_error_class}}"),
		},
		refusalTable(),
	}
}

var refusals = stream("refusal").selected()

func credits() panel {
	balances := stream("quota").pipe(`codexlb_limit_family="codex"`).ofAccount()
	return panel{
		title: "Credit balance", about: "Each account's credits, as upstream last reported them.",
		unit: units.Short, empty: "No balance reported", size: third, look: readings(),
		queries: byAccount(balances.last("codexlb_credits_balance", "$__auto", named)),
	}
}

const logLine = `{{ alignLeft 18 .msg }}{{ or .codexlb_account_name (trunc 8 .codexlb_account_id) }}{{ with .codexlb_seat }}/{{ . }}{{ end }}` +
	`{{ with .codexlb_limit_family }} limit={{ . }}{{ end }}` +
	`{{ with .codexlb_error_class }} class={{ . }}{{ end }}` +
	`{{ with or .codexlb_error_code .codexlb_error_type }} code={{ . }}{{ end }}` +
	`{{ if .codexlb_primary_window }} {{ .codexlb_primary_window }}={{ or .codexlb_primary_used_percent "?" }}%{{ end }}` +
	`{{ if .codexlb_secondary_window }} {{ .codexlb_secondary_window }}={{ or .codexlb_secondary_used_percent "?" }}%{{ end }}` +
	`{{ with .codexlb_block_reason }} reason={{ . }}{{ end }}` +
	`{{ with .codexlb_block_window }} window={{ . }}{{ end }}` +
	`{{ with or .codexlb_block_until .codexlb_resets_at }} until={{ (unixToTime .).UTC.Format "2006-01-02T15:04Z" }}{{ end }}` +
	`{{ with .codexlb_block_end }} end={{ . }}{{ end }}` +
	`{{ with .codexlb_block_duration_seconds }} after={{ div . 60 }}m{{ end }}` +
	`{{ with .codexlb_model }} model={{ . }}{{ end }}`

func enrichedLog() panel {
	all := stream("refusal|error|quota|blocked|unblocked").pipe(familyFilter + ` or codexlb_limit_family=""`).ofAccount()
	return panel{
		title: "Enriched log", about: "Every entry but the heartbeats, newest first. Open a line for all its fields.",
		unit: units.NoUnit, size: tall, look: logLines(),
		queries: overTime(string(all.pipe("line_format `"+logLine+"`")), ""),
	}
}
