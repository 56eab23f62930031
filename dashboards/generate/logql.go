package main

import (
	"fmt"
	"strings"
)

// Every aggregation here is built on last_over_time or min_over_time with a
// grouping of its own. Repeated entries cannot change those, and Loki then
// applies its series limit to the answer, and to each side of an operator, but
// not to what lies inside a sum.

// who tells one limit of one account from all others.
const who = "codexlb_account_id, codexlb_seat, codexlb_limit_family"

// named adds the alias.
const named = who + ", codexlb_account_name"

// recent is how long a state stands with no new heartbeat.
const recent = "5m"

// entries is a log query.
type entries string

func stream(events string) entries {
	match := "="
	if strings.Contains(events, "|") {
		match = "=~"
	}
	return entries(fmt.Sprintf(`{service_name="quotalog", codexlb_event%s%q}`, match, events))
}

// The last of these for an account and family is its state.
var stateEntries = stream("state|blocked|unblocked")

// pool has the states that count towards the pool.
var pool = stateEntries.pipe(`codexlb_limit_family="codex"`).json()

// Backticks keep the backslashes of Grafana's regex format.
const (
	familyFilter  = "codexlb_limit_family=~`${family:regex}`"
	accountFilter = "codexlb_account_id=~`${account:regex}.*` or codexlb_account_name=~`${account:regex}.*`"
)

func (e entries) pipe(stage string) entries { return e + " | " + entries(stage) }

func (e entries) json() entries { return e.pipe("json") }

// ofAccount parses the entries, and keeps those that the account variable selects.
func (e entries) ofAccount() entries { return e.json().pipe(accountFilter) }

// selected keeps the entries that both variables select.
func (e entries) selected() entries { return e.pipe(familyFilter).ofAccount() }

func (e entries) set(label, template string) entries {
	return e.pipe("label_format " + label + "=`" + template + "`")
}

// titled sets the label "account" to the alias, or else to the start of the id.
// This costs once a series, where a template would cost once an entry.
func titled(expr string) string {
	return `label_replace(label_replace(` + expr + `,
"account", "$1", "codexlb_account_id", "(.{1,8}).*"), "account", "$1", "codexlb_account_name", "(.+)")`
}

// last gives the last value in a span, of a field or of a template.
func (e entries) last(value, span, by string) string {
	if strings.Contains(value, "{{") {
		e, value = e.set("value", value), "value"
	}
	return fmt.Sprintf("last_over_time(%s | unwrap %s [%s]) by (%s)", e, value, span, by)
}

func (e entries) now(value, by string) string { return e.last(value, recent, by) }

// current gives a field of the last entry, and nothing if only earlier ones have it.
func (e entries) current(field, by string) string {
	return "(" + e.now(`{{ or .`+field+` "-1" }}`, by) + " >= 0)"
}

// newest keeps of expr, which is grouped by more than who, the series that
// hold an account's last entry. A label that has just changed would otherwise
// give two rows. The remainder fits the nanoseconds into a float.
func (e entries) newest(expr, by string) string {
	const stamp = `{{ mod (unixEpochNanos __timestamp__) 1000000000000000 }}`
	return fmt.Sprintf("%s\nand (%s\n== on (%s) group_left () %s)", expr, e.now(stamp, by), who, e.now(stamp, who))
}

// occurrence tells one failure or reading from the next, and not from its own repeat.
const occurrence = who + ", time, codexlb_request_id"

// distinct gives a 1 for each entry in a span, with some more labels.
func (e entries) distinct(span string, labels ...string) string {
	return e.set("one", "1").last("one", span, strings.Join(append([]string{occurrence}, labels...), ", "))
}

// soonestDry gives the earliest value among the recent forecasts. Writers stamp
// their pool entries alike, so there is no last one.
func soonestDry(value string) string {
	forecasts := stream("pool").json().pipe(`codexlb_pool_exhausts_at!=""`).set("value", value)
	return fmt.Sprintf("min(min_over_time(%s | unwrap value [%s]) by (service_name))", forecasts, recent)
}

// drifted counts the records in a span that held something unknown.
func drifted(span string) string {
	return "sum(" + (stream("refusal|error|quota") + " |= `codexlb.drift`").json().distinct(span) + ")"
}

// millis turns Unix seconds into what Grafana's date units take.
func millis(seconds string) string { return seconds + " * 1000" }
