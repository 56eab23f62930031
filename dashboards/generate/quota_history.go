package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// atEachStep gives a value of each selected limit's heartbeat at each step. Parsing
// is most of the work, so it first drops the heartbeats that cannot be on a step,
// by the minute in their time. Grafana's longer steps are multiples of 5 minutes or of an hour.
func atEachStep(value string) string {
	onSteps := stream("state").pipe(`pattern "<_>:<_>:<minute>:<_>"`).set("step", "$__interval_ms").
		pipe(`minute="00" or step < 3600000`).pipe(`minute=~".[05]" or step < 300000`)
	// An account in the config has no seat until it is first seen, which would give it a second series.
	seen := onSteps.selected().pipe(`codexlb_seat!="" or codexlb_observed_at!=""`)
	return inLongParts(seen.last(value, heartbeat, named))
}

func history() []panel {
	// Pool entries are few, so these can take the worst of a short step.
	const fine = 1440
	least := func(field string) string {
		return inLongParts(poolEntries.over("min", field, "$__auto", "service_name"))
	}
	panels := []panel{
		{
			title: "Pool state", about: "The worst state of the pool in each step. A gap is a time with no heartbeat.",
			unit: units.NoUnit, size: size{24, 4}, look: poolTimeline().MaxDataPoints(fine),
			queries: overTime(inLongParts(poolEntries.over("max", poolScale.template(), "$__auto", "service_name")), "pool"),
		},
		{
			title: "State", about: aboutStates, unit: units.NoUnit, size: tall, look: accountTimeline(),
			queries: byAccount(atEachStep(accountScale.template())),
		},
		{
			title: "Available accounts", about: "The fewest accounts that could take a request in each step, and the size of the pool.",
			unit: units.Short, size: third, look: availability().MaxDataPoints(fine),
			queries: []query{{expr: least("codexlb_pool_available"), legend: "available"}, {expr: least("codexlb_pool_accounts"), legend: "accounts"}},
		},
		outageTable(),
		timeBlocked(),
	}
	return append(panels, windowGraphs(windows[:2], usedOnLoki)...)
}

const aboutStates = "Each account's state. A state shorter than a step can be missed; zoom in to see it."

func outageTable() panel {
	columns := []column{
		{title: "Began", label: "began", format: asDate, order: descending, template: "{{ sub " + entrySeconds + " .codexlb_pool_was_seconds }}000"},
		fieldColumn("Lasted", "codexlb_pool_was_seconds", asDuration),
		fieldColumn("Failed requests", "codexlb_pool_failed_requests", format{unit: units.Short, width: 125}),
	}
	return panel{
		title: "Outages", size: third, empty: "No outage has ended in this range",
		about:   "The times when no account could take a request, once they have ended: the last 100 within 30 days. Only the store tells of failed requests.",
		queries: instant(stream("pool_change").json().pipe(`codexlb_pool_was="empty"`).newest(100, "30d", columns)),
	}.withColumns(columns...)
}

func timeBlocked() panel {
	// A heartbeat is stamped in the second before its minute. It stands for the
	// step before that, as far as the step lies in the time range.
	const minute = "(add 1 " + entrySeconds + ")"
	seconds := fmt.Sprintf("{{ max 0 (sub (min %[1]s %[3]s) (max (sub %[1]s (div $__interval_ms 1000)) %[2]s)) }}", minute, rangeStart, rangeEnd)
	blocked := stream("state").containing(`"codexlb.blocked":1`).selected()
	return panel{
		title: "Time blocked", about: "How long each account was blocked in the time range: to the minute for up to 7 days, an estimate past that.",
		empty: "No blocks", size: third, look: totals("Account", "Blocked for", asDuration).Interval(heartbeat).MaxDataPoints(eachMinute),
		queries: byAccount(inLongParts(blocked.last(seconds, heartbeat, named) + " > 0")),
	}
}

// windowGraphs draws each kind of window, by a query of the percentage used.
func windowGraphs(kinds []string, used func(kind string) string) (panels []panel) {
	for _, kind := range kinds {
		panels = append(panels, panel{
			title: kind + " window used", about: "How much of the " + kind + " window is used. An account has a line only while it has such a window.",
			unit: units.Percent, empty: "No account has this window", size: size{12, 10}, look: percents(), queries: byAccount(used(kind)),
		})
	}
	return panels
}

func usedOnLoki(kind string) string { return atEachStep(windowField(kind, "used_percent")) }

func credits() panel {
	balances := stream("quota").containing("codexlb.credits.balance").pipe(`codexlb_limit_family="codex"`).ofAccount()
	return panel{
		title: "Credit balance", about: "Each account's credits, as upstream last reported them.",
		unit: units.Short, empty: "No balance reported", size: wide, look: readings(),
		queries: byAccount(inLongParts(balances.last("codexlb_credits_balance", "$__auto", named))),
	}
}
