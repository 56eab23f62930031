package main

import (
	"fmt"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/units"
)

var refusals = stream("refusal").selected()

func failures() []panel {
	return []panel{
		{
			title: "Refusals", about: "Requests that upstream refused for quota or credits, in each step.",
			unit: units.Short, empty: "No refusals", size: half, look: bars().Decimals(0),
			queries: byAccount(inLongParts("sum by (" + named + ") (" + refusals.distinct("$__auto", "codexlb_account_name") + ")")),
		},
		{
			title: "Errors by class", about: "Failures other than refusals, in each step. They belong to no family.",
			unit: units.Short, empty: "No errors", size: half, look: bars().Decimals(0),
			queries: overTime(inLongParts("sum by (codexlb_error_class) ("+stream("error").ofAccount().distinct("$__auto", "codexlb_error_class")+")"), "{{codexlb_error_class}}"),
		},
		refusalTable(),
	}
}

func refusalTable() panel {
	const (
		span = "7d"
		wait = `{{ if .codexlb_resets_at }}{{ sub .codexlb_resets_at ` + entrySeconds + ` }}{{ else }}{{ .codexlb_resets_in_seconds }}{{ end }}`
	)
	own := []column{
		accountColumn, limitColumn, fieldColumn("Class", "codexlb_error_class", asWord), fieldColumn("Model", "codexlb_model", asModel),
		{title: "Time to reset", label: "wait", template: wait, format: asDuration},
	}
	latest := refusals.newest(100, span, own)

	// A refusal's headers give quota entries with its time and request id.
	var used []column
	for _, kind := range windows {
		used = append(used, column{title: kind + " used", label: "used_" + kind, format: asPercent, template: fmt.Sprintf(
			`{{ if eq .codexlb_primary_window %[1]q }}{{ .codexlb_primary_used_percent }}`+
				`{{ else if eq .codexlb_secondary_window %[1]q }}{{ .codexlb_secondary_used_percent }}{{ end }}`, kind)})
	}
	headers := stream("quota").containing(`"headers"`).selected().newest(500, span, used)
	return panel{
		title: "Quota at each refusal", size: wide, empty: "No refusals",
		about: "The last 100 refusals within 7 days, with the usage that each reported. Only the archive has that usage.",
	}.withColumns(slices.Concat(
		[]column{{title: "Refused at", expr: titled(latest), format: asDate, order: descending}}, own, used,
		[]column{fieldColumn("Request", "codexlb_request_id", asID), {expr: headers + "\nand on (" + occurrence + ") " + latest}},
	)...)
}

const logLine = `{{ alignLeft 18 .msg }}{{ or .codexlb_account_name (trunc 8 .codexlb_account_id) }}{{ with .codexlb_seat }}/{{ . }}{{ end }}` +
	`{{ with .codexlb_pool_state }}{{ . }}{{ end }}` +
	`{{ with .codexlb_pool_was }} was={{ . }}{{ end }}` +
	`{{ if .codexlb_pool_accounts }} available={{ .codexlb_pool_available }}/{{ .codexlb_pool_accounts }}{{ end }}` +
	`{{ with .codexlb_limit_family }} limit={{ . }}{{ end }}` +
	`{{ with .codexlb_error_class }} class={{ . }}{{ end }}` +
	`{{ with or .codexlb_error_code .codexlb_error_type }} code={{ . }}{{ end }}` +
	`{{ with .codexlb_block_reason }} reason={{ . }}{{ end }}` +
	`{{ with .codexlb_block_window }} window={{ . }}{{ end }}` +
	`{{ with or .codexlb_block_until .codexlb_resets_at }} until={{ (unixToTime .).UTC.Format "2006-01-02T15:04Z" }}{{ end }}` +
	`{{ with .codexlb_block_end }} end={{ . }}{{ end }}` +
	`{{ with or .codexlb_block_duration_seconds .codexlb_pool_was_seconds }} after={{ div . 60 }}m{{ end }}` +
	`{{ with .codexlb_model }} model={{ . }}{{ end }}`

func eventLog() panel {
	// An empty pool fails requests by the thousand, and its own entries say so.
	events := stream("refusal|error|blocked|unblocked|pool_change").pipe(familyFilter + ` or codexlb_limit_family=""`).ofAccount().
		pipe(`codexlb_error_class!="no_account"`)
	return panel{
		title: "Events", about: "The last 500 blocks, returns, refusals, errors and changes of the pool, newest first. Open a line for all its fields.",
		unit: units.NoUnit, empty: "No events", size: tall, look: logLines(),
		queries: []query{{expr: string(events.pipe("line_format `" + logLine + "`")), lines: 500}},
	}
}
