package main

import (
	"fmt"
	"strings"
)

// Every aggregation here is built on last_, min_ or max_over_time with a
// grouping of its own. Repeated entries cannot change those, and Loki then
// applies its series limit to the answer, and to each side of an operator, but
// not to what lies inside a sum or a topk.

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

var (
	// The last of these for an account and family is its state.
	stateEntries   = stream("state|blocked|unblocked")
	selectedStates = stateEntries.selected()
	// poolStates has the states that count towards the pool.
	poolStates = stateEntries.pipe(`codexlb_limit_family="codex"`).json()
	// The last of these is the pool's own state.
	poolEntries = stream("pool|pool_change").json()
)

// The anchor stops Loki from simplifying the pattern into one that matches anywhere.
const accountFilter = "codexlb_account_name=~`(?i)^${account:regex}.*` or codexlb_account_id=~`(?i)^${account:regex}.*`"

const (
	entrySeconds = "(unixEpoch __timestamp__)"
	entryMillis  = "{{ unixEpochMillis __timestamp__ }}"
	// entryNanos counts from the range's end, so that a float can hold it.
	entryNanos = "{{ sub (unixEpochNanos __timestamp__) ${__to}000000 }}"

	rangeStart, rangeEnd = "${__from:date:seconds}", "${__to:date:seconds}"
)

func (e entries) pipe(stage string) entries { return e + " | " + entries(stage) }

func (e entries) json() entries { return e.pipe("json") }

// containing drops lines before they are parsed, which is far quicker.
func (e entries) containing(text string) entries { return e + " |= `" + entries(text) + "`" }

// ofAccount parses the entries, and keeps those that the account variable selects.
func (e entries) ofAccount() entries { return e.json().pipe(accountFilter) }

// selected keeps the entries that both variables select.
func (e entries) selected() entries { return e.pipe(familyFilter).ofAccount() }

func (e entries) set(label, template string) entries {
	return e.pipe("label_format " + label + "=`" + template + "`")
}

// over applies a function to the values in a span, of a field or of a template.
func (e entries) over(function, value, span, by string) string {
	if strings.Contains(value, "{{") {
		e, value = e.set("value", value), "value"
	}
	return fmt.Sprintf("%s_over_time(%s | unwrap %s [%s]) by (%s)", function, e, value, span, by)
}

func (e entries) last(value, span, by string) string { return e.over("last", value, span, by) }

func (e entries) now(value, by string) string { return e.last(value, recent, by) }

// when gives a value of the last entry if that passes a test, and else nothing.
// A filter on the entries would find an earlier one that passed.
func (e entries) when(test, value, by string) string {
	return "(" + e.now("{{ if "+test+" }}{{ "+value+" }}{{ else }}-1{{ end }}", by) + " >= 0)"
}

// current gives a field of the last entry, and nothing if only earlier ones have it.
func (e entries) current(field, by string) string { return e.when("."+field, "."+field, by) }

// secondsUntil counts from the range's end to the instant in a field.
func secondsUntil(field string) string { return "max 0 (sub ." + field + " " + rangeEnd + ")" }

// listed keeps of expr the limits that are in the newest heartbeat, or were heard of since.
// So an account that was deleted, or has got its seat, leaves no row behind.
func (e entries) listed(expr string) string {
	newest := "max(" + stream("state").now(entryMillis, "service_name") + ") - 30000"
	heard := e.now(`{{ if eq .codexlb_state "removed" }}0{{ else }}`+entryMillis+"{{ end }}", who)
	// Loki prints a query again as it passes it on, and loses the brackets of an empty group_left.
	return fmt.Sprintf("(%s\nand on (%s) (%s\n> on () group_left (service_name) (%s)))", expr, who, heard, newest)
}

// withLabels makes the labels of some columns, and gives their names after by.
func (e entries) withLabels(by string, columns []column) (entries, string) {
	for _, c := range columns {
		if c.template != "" {
			e = e.set(c.label, c.template).pipe("drop " + c.label + `=""`)
		}
		if (c.template != "" || strings.HasPrefix(c.label, "codexlb_")) && !strings.Contains(by+",", c.label+",") {
			by += ", " + c.label
		}
	}
	return e, by
}

// latest has a series for each limit, with the columns of its last entry as labels.
func (e entries) latest(columns []column) string {
	withColumns, by := e.withLabels(named, columns)
	return titled(e.listed(fmt.Sprintf("topk by (%s) (1, %s)", who, withColumns.now(entryNanos, by))))
}

// occurrence tells one entry from the next, and not from its own repeat.
const occurrence = who + ", time, codexlb_request_id"

// newest has a series for each of the last n entries in the time range, whose
// value is its time. It looks back no further than a span, since Loki refuses
// an instant query of over 30 days.
func (e entries) newest(n int, span string, columns []column) string {
	e, by := e.withLabels(occurrence+", codexlb_account_name", columns)
	return fmt.Sprintf("(topk(%d, %s) >= ${__from})", n, e.last(entryMillis, span, by))
}

// distinct gives a 1 for each entry in a span, with some more labels.
func (e entries) distinct(span string, labels ...string) string {
	return e.set("one", "1").last("one", span, strings.Join(append([]string{occurrence}, labels...), ", "))
}

// inLongParts speeds up a range query that has to read every entry. Loki runs it
// in parts of an hour, which each inflate their neighbours' entries too, unless it
// has a longer range in it. So this adds one, of a stream that does not exist.
func inLongParts(expr string) string {
	return expr + "\nor sum(count_over_time({service_name=\"quotalog-none\"} [6h]))"
}

// drifted counts the records in a span that held something unknown.
func drifted(span string) string {
	return "sum(" + stream("refusal|error|quota").containing("codexlb.drift").json().distinct(span) + ")"
}

func noHeartbeat(span string) string {
	return fmt.Sprintf("absent_over_time(%s [%s])", stream("pool"), span)
}

// fieldColumn shows a field as it is.
func fieldColumn(title, field string, f format) column {
	return column{title: title, label: field, format: f}
}

// dateColumn shows the instant in a field.
func dateColumn(title, field string) column {
	return column{title: title, label: strings.TrimPrefix(field, "codexlb_"), format: asDate, template: "{{ with ." + field + " }}{{ . }}000{{ end }}"}
}

func windowField(kind, name string) string { return "codexlb_window_" + kind + "_" + name }
