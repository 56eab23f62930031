package main

import "github.com/grafana/grafana-foundation-sdk/go/units"

// cost adds up the usage entries of a minute, each once however often it was
// written. Where the step is longer, that minute stands for all of it.
func cost(by string) string {
	const once = seats + ", codexlb_api_key_id, codexlb_api_key_name, codexlb_client, codexlb_model"
	return inLongParts("sum by (" + by + ") (" + stream("usage").ofAccount().last("codexlb_usage_cost_usd", heartbeat, once) + ") * ($__interval_ms / 60000)")
}

func usage() []panel {
	graph := func(what string, queries []query) panel {
		return panel{
			title: "Cost by " + what, unit: units.Dollars, empty: "No cost is reported", size: half, queries: queries,
			about: "What each " + what + " used: by the minute for up to 7 days, and from a sample of the minutes past that. The cost is codex-lb's estimate, and needs the store.",
			look:  bars().MaxDataPoints(eachMinute).Legend(totalled()),
		}
	}
	return []panel{
		graph("API key", overTime(byKey(cost("codexlb_api_key_id, codexlb_api_key_name")), "{{key}}")),
		graph("model", overTime(cost("codexlb_model"), "{{codexlb_model}}")),
		blockTable(),
	}
}

func blockTable() panel {
	columns := []column{
		accountColumn, limitColumn,
		fieldColumn("Window", "codexlb_block_window", asWord),
		fieldColumn("Top key", "codexlb_block_top_key", asName),
		fieldColumn("It used", "codexlb_block_top_key_percent", asGauge),
		fieldColumn("Top model", "codexlb_block_top_model", asModel),
		fieldColumn("Used elsewhere", "codexlb_block_outside_percent", format{unit: units.Percent, width: 130}),
		dateColumn("Due to end", "codexlb_block_until"),
	}
	blocks := stream("blocked").selected().pipe(`codexlb_block_reason="quota"`).newest(100, "30d", columns)
	return panel{
		title: "What filled each window", size: wide, empty: "No block began in this range",
		about: "The last 100 blocks for quota within 30 days, with the API key and the model that used most of the window, and how much of it was used outside codex-lb.",
	}.withColumns(append([]column{{title: "Blocked at", expr: titled(blocks), format: asDate, order: descending}}, columns...)...)
}
