package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

func poolTiles() []panel {
	ofPool := func(expr string) string { return "max(" + expr + ")" }
	alive := "0 * " + ofPool(poolEntries.now("codexlb_pool_accounts", "service_name"))
	available := poolStates.listed(poolStates.now("codexlb_available", who))
	tiles := overview{
		alive:     alive,
		state:     ofPool(poolEntries.now(poolScale.template(), "service_name")),
		available: "sum" + available,
		accounts:  "count" + available,
		returns:   titled(poolStates.listed(poolStates.when(".codexlb_returns_at", secondsUntil("codexlb_returns_at"), named))),
		runsDry:   ofPool(poolEntries.when(".codexlb_pool_exhausts_at", secondsUntil("codexlb_pool_exhausts_at"), "service_name")),
	}.tiles()
	return append(tiles,
		panel{
			title: "Heartbeat age", about: "quotalog writes a heartbeat each minute. After 5 minutes with none, nothing is known of the present.",
			unit: units.DurationSeconds, size: tile, look: figure(thresholds{{0, "green"}, {150, "orange"}, {300, "red"}}, meaning{"0", "0 seconds", "green"}),
			queries: instant(ofPool(stream("pool").last("{{ max 0 (sub "+rangeEnd+" "+entrySeconds+") }}", "1d", "service_name"))),
		},
		panel{
			title: "Unknown formats", about: "Records of the last 24 hours that held something quotalog does not understand. `quotalog probe` names it.",
			unit: units.Short, size: tile, look: trouble("orange"), queries: instant(drifted("1d") + "\nor " + alive),
		},
	)
}

// whyColumn names a state as accountScale does, and adds the window if one is the cause.
func whyColumn() column {
	var fullest []string
	for _, kind := range []string{"30d", "7d", "1d", "5h"} {
		fullest = append(fullest, fmt.Sprintf("if ge (float64 .%s) 100.0 }}%s ", windowField(kind, "used_percent"), kind))
	}
	texts := map[string]string{"full": firstOf(fullest) + "window full", "blocked": "{{ with .codexlb_block_window }}{{ . }} {{ end }}limit reached"}

	why := column{title: "Why", label: "why", format: asText}
	why.template = accountScale.choose(func(_ int, l level) string { return cmp.Or(texts[l.word], l.word) })
	color := func(ending, color string) {
		why.mappings = append(why.mappings, dashboard.ValueMapping{RegexMap: &dashboard.RegexMap{
			Type:    dashboard.MappingTypeRegexToText,
			Options: dashboard.DashboardRegexMapOptions{Pattern: ".*" + ending, Result: dashboard.ValueMappingResult{Color: &color}},
		}})
	}
	for _, l := range accountScale {
		color(l.word, l.color)
	}
	color("limit reached", "red")
	color(silent, "red")
	return why
}

func outTable() panel {
	columns := []column{
		accountColumn, whyColumn(), dateColumn("Back at", "codexlb_returns_at"),
		{title: "Back in", label: "wait", format: asDuration, template: "{{ if .codexlb_returns_at }}{{ " + secondsUntil("codexlb_returns_at") + " }}{{ end }}"},
		dateColumn("Blocked since", "codexlb_block_since"), limitColumn, seatColumn,
		{label: "turn", template: `{{ or .codexlb_returns_at "last" }}`, order: ascending},
	}
	out := selectedStates.latest(columns) + "\nand on (" + who + ") (" + selectedStates.now("codexlb_available", who) + " == 0)"
	return panel{
		title: "Who is out", about: aboutOut, size: lead, empty: "Nobody is out",
		queries: instant(out + "\nor " + labelled(labelled(noHeartbeat(recent), "account", "Unknown"), "why", silent)),
	}.withColumns(columns...)
}

const aboutOut = "The accounts that cannot take a request, the first to return on top. " +
	"Full means that a window is at 100% with no refusal yet, and benched that codex-lb holds the account back. " +
	"One that is paused or needs a login does not return by itself."

// limitTable describes the present of each limit among some states.
func limitTable(p panel, e entries, last ...column) panel {
	account := accountColumn
	account.order = ascending
	columns := []column{account, limitColumn, {title: "State", label: "state", format: asState, template: accountScale.template()}}
	for _, kind := range windows {
		columns = append(columns, fieldColumn(kind+" used", windowField(kind, "used_percent"), asGauge), dateColumn(kind+" resets", windowField(kind, "reset_at")))
	}
	columns = append(columns, column{title: "Observed", label: "observed", format: asAge, template: `{{ mul (or .codexlb_observed_at 0) 1000 }}`})
	columns = append(columns, last...)
	p.queries = instant(e.latest(columns))
	return p.withColumns(columns...)
}

func accountTable() panel {
	return limitTable(panel{
		title: "Accounts", size: size{24, 14}, empty: "No heartbeat for this selection",
		about: "Each account's state and windows, and the age of the evidence. A window is blank if the account has none of that kind, or it has reset since.",
	}, selectedStates, planColumn, seatColumn, idColumn)
}

func modelTable() panel {
	return limitTable(panel{
		title: "Model limits", size: wide, empty: "No model limit is reported",
		about: "The limits that a model or a feature has for itself, whatever the family variable says. A block here leaves the account free for other models.",
	}, stateEntries.pipe(`codexlb_limit_family!="codex"`).ofAccount(), seatColumn)
}

// ofAnyWindow gives, in a template, a field of the first kind of window that has it.
func ofAnyWindow(name string) string {
	first := "or"
	for _, kind := range windows {
		first += " ." + windowField(kind, name)
	}
	return first
}

// windowTable shows one field of each kind of window, for the limits that have it in any.
func windowTable(p panel, name string, show func(kind, field string) column, more ...column) panel {
	columns := []column{accountColumn, limitColumn}
	for _, kind := range windows {
		columns = append(columns, show(kind, windowField(kind, name)))
	}
	columns = slices.Concat(columns, more)
	p.size, p.queries = size{12, 7}, instant(selectedStates.latest(columns)+"\nand on ("+who+") "+selectedStates.when(ofAnyWindow(name), "1", who))
	return p.withColumns(columns...)
}

func forecastTable() panel {
	return windowTable(panel{
		title: "Forecast", empty: "No forecast of a full window", about: "The windows that are forecast to fill before they reset, and when.",
	}, "exhausts_at", func(kind, field string) column { return dateColumn(kind+" full at", field) },
		column{label: "turn", template: "{{ " + ofAnyWindow("exhausts_at") + " }}", order: ascending})
}

func sizeTable() panel {
	plan := planColumn
	plan.order = ascending
	return windowTable(panel{
		title: "Window sizes", empty: "No size is known",
		about: "What each whole window holds, in codex-lb's estimate of cost. It needs the store, and shows once enough of the window has been used.",
	}, "size_usd", func(kind, field string) column { return fieldColumn(kind+" holds", field, asDollars) }, plan)
}
