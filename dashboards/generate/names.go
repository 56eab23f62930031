package main

import "fmt"

// What is here is spelled alike in LogQL and PromQL.

const (
	seats = "codexlb_account_id, codexlb_seat"
	// who tells one limit of one account from all others.
	who = seats + ", codexlb_limit_family"
	// named adds the alias.
	named = who + ", codexlb_account_name"

	// Backticks keep the backslashes of Grafana's regex format.
	familyFilter = "codexlb_limit_family=~`${family:regex}`"
)

func relabel(expr, label, value, from, pattern string) string {
	return fmt.Sprintf("label_replace(%s,\n%q, %q, %q, %q)", expr, label, value, from, pattern)
}

func labelled(expr, label, value string) string { return relabel(expr, label, value, "", "") }

// titled sets the label "account" to the alias, or else to the start of the id,
// and "limit" to the family unless that is codex. This costs once a series,
// where a template would cost once an entry.
func titled(expr string) string {
	expr = relabel(expr, "account", "$1", "codexlb_account_id", "(.{1,8}).*")
	expr = relabel(expr, "account", "$1", "codexlb_account_name", "(.+)")
	return relabel(expr, "limit", "$1", "codexlb_limit_family", "codex|(.*)")
}

// byAccount names each series alike in every graph, which also gives it the same
// colour. An account with no alias gets the start of its seat, since seats share an id.
func byAccount(expr string) []query {
	expr = relabel(titled(expr), "seat", "/$1", "codexlb_seat", "(.{1,4}).*")
	return overTime(relabel(expr, "seat", "", "codexlb_account_name", ".+"), "{{account}}{{seat}} {{limit}}")
}

// byKey names each series by its API key.
func byKey(expr string) string {
	expr = relabel(labelled(expr, "key", "no key"), "key", "$1", "codexlb_api_key_id", "(.{1,8}).*")
	return relabel(expr, "key", "$1", "codexlb_api_key_name", "(.+)")
}

// millis turns Unix seconds into what Grafana's date units take.
func millis(seconds string) string { return seconds + " * 1000" }

// windows are the kinds of window, the two usual ones first.
var windows = []string{"5h", "7d", "1d", "30d"}
