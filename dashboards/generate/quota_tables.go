package main

import (
	"fmt"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/units"
)

var (
	seatColumn   = column{title: "Seat", label: "codexlb_seat"}
	familyColumn = column{title: "Family", label: "codexlb_limit_family"}
	namedColumns = []column{{title: "Account", label: "account"}, seatColumn, familyColumn}
)

// windowColumns gives a column for each kind of window.
func windowColumns(suffix, unit string, expr func(kind string) string) (columns []column) {
	for _, kind := range windows {
		columns = append(columns, column{title: kind + suffix, unit: unit, expr: expr(kind)})
	}
	return columns
}

func blockedTable() panel {
	const by = named + ", codexlb_block_reason, codexlb_block_window"
	const left = `{{ if .codexlb_block_until }}{{ sub .codexlb_block_until (unixEpoch __timestamp__) }}{{ else }}-1{{ end }}`
	since := selectedStates.pipe(`codexlb_blocked="1"`).now("codexlb_block_since", by)
	return panel{
		title: "Blocked accounts", size: wide, empty: "No block is reported",
		about: "Who is blocked, why, by which window and until when. A block for `auth` has no end: the account needs a new login.",
	}.withColumns(slices.Concat(namedColumns, []column{
		{title: "Reason", label: "codexlb_block_reason"},
		{title: "Window", label: "codexlb_block_window"},
		{title: "Since", unit: units.DatetimeISONotToday, expr: titled(selectedStates.newest(millis(since), by))},
		{title: "Resets in", unit: units.DurationSeconds, expr: selectedStates.now(left, who) + " >= 0", order: ascending},
		{title: "Resets at", unit: units.DatetimeISONotToday, expr: millis(selectedStates.current("codexlb_block_until", who))},
		{title: "Account id", label: "codexlb_account_id"},
	})...)
}

// limitColumns describe the present of each limit among some states.
func limitColumns(e entries) []column {
	const by = named + ", codexlb_plan_type, codexlb_state"
	observed := millis(e.now(`{{ or .codexlb_observed_at "0" }}`, by))
	return slices.Concat(namedColumns,
		[]column{{title: "Plan", label: "codexlb_plan_type"}, {title: "State", label: "codexlb_state", meanings: states, order: ascending}},
		windowColumns(" used", units.Percent, func(kind string) string { return e.current(windowField(kind, "used_percent"), who) }),
		[]column{{title: "Observed", unit: units.DateTimeFromNow, expr: titled(e.newest(observed, by)), meanings: []meaning{{"0", "never", "text"}}}},
	)
}

func accountTable() panel {
	return panel{
		title: "Accounts", size: size{14, 8}, empty: "No heartbeat for this selection",
		about: "Each account's state and windows, and the age of the evidence. A window is blank if the account has none of that kind, or it has reset since.",
	}.withColumns(limitColumns(selectedStates)...)
}

func modelTable() panel {
	return panel{
		title: "Model limits", size: size{16, 8}, empty: "No model limit is reported",
		about: "The limits that a model or a feature has for itself, whatever the family variable says. A block here leaves the account free for other models.",
	}.withColumns(limitColumns(stateEntries.pipe(`codexlb_limit_family!="codex"`).ofAccount())...)
}

func forecastTable() panel {
	fills := windowColumns(" full", units.DateTimeFromNow, func(kind string) string {
		return titled(millis(selectedStates.current(windowField(kind, "exhausts_at"), named)))
	})
	fills[0].order = ascending
	return panel{
		title: "Forecast", size: size{10, 8}, empty: "No window is due to fill",
		about: "The windows that will fill before they reset, at their recent pace, and when.",
	}.withColumns(slices.Concat(namedColumns, fills)...)
}

// refusalTable has the usage in labels. Loki's series limit holds for each side
// of an "and", so each has to be cut to its newest, and its value must be its time.
func refusalTable() panel {
	newest := func(n int, e entries, labels string) string {
		return fmt.Sprintf("topk(%d, %s)", n, e.last(entryMillis, "$__range", occurrence+labels))
	}
	const wait = `{{ if .codexlb_resets_at }}{{ sub .codexlb_resets_at (unixEpoch __timestamp__) }}{{ else }}{{ .codexlb_resets_in_seconds }}{{ end }}`
	latest := newest(100, refusals.set("wait", wait), ", codexlb_account_name, codexlb_error_class, codexlb_model, wait")

	// A refusal's headers give quota entries with its time and request id.
	headers, labels := (stream("quota") + " |= `\"headers\"`").selected(), ""
	var used []column
	for _, kind := range windows {
		label := "used_" + kind
		headers = headers.set(label, fmt.Sprintf(`{{ if eq .codexlb_primary_window %[1]q }}{{ .codexlb_primary_used_percent }}`+
			`{{ else if eq .codexlb_secondary_window %[1]q }}{{ .codexlb_secondary_used_percent }}{{ end }}`, kind))
		labels += ", " + label
		used = append(used, column{title: kind + " used", label: label, unit: units.Percent})
	}
	return panel{
		title: "Quota at each refusal", size: wide, empty: "No refusals",
		about: "The last 100 refusals, with the usage that each reported. A refusal that came with no quota headers has none.",
	}.withColumns(slices.Concat(
		[]column{{title: "Refused at", unit: units.DatetimeISO, expr: titled(latest), order: descending}},
		namedColumns,
		[]column{{title: "Class", label: "codexlb_error_class"}, {title: "Model", label: "codexlb_model"}},
		used,
		[]column{
			{title: "Time to reset", label: "wait", unit: units.DurationSeconds},
			{title: "Request", label: "codexlb_request_id"},
			{expr: newest(500, headers, labels) + "\nand on (" + occurrence + ") " + latest},
		},
	)...)
}
