package main

import "fmt"

// Where several instances of quotalog report one account, the worst news stands.

const (
	accountMatcher = "codexlb_account_id=~`${account:regex}`"
	bothMatchers   = accountMatcher + ", " + familyFilter
	whoAndWindow   = who + ", codexlb_window"

	poolAvailable = "min by (" + who + `) (codexlb_account_available{codexlb_limit_family="codex"})`
)

// highest gives a metric for the selected accounts and families.
func highest(metric, by string) string {
	return fmt.Sprintf("max by (%s) (%s{%s})", by, metric, bothMatchers)
}

// withName adds each account's alias.
func withName(expr string) string {
	return fmt.Sprintf("((%s)\n* on (%s) group_left (codexlb_account_name) topk by (%[2]s) (1, codexlb_account_info))", expr, seats)
}

func accountIs(state string) string {
	return fmt.Sprintf("codexlb_account_state{codexlb_state=%q}", state)
}

// blockedFor matches the reasons of blocks. It leaves out a paused account, which keeps its block.
func blockedFor(matcher string) string {
	return "codexlb_account_blocked_since{codexlb_block_reason" + matcher + "} and on (" + who + ") " + accountIs("blocked")
}

func poolIs(state string) string {
	return fmt.Sprintf("codexlb_pool_state{codexlb_pool_state=%q} == 1", state)
}

// grew also holds for a counter that was born within the span, which increase alone would miss.
func grew(counter, span string) string {
	return fmt.Sprintf("increase(%[1]s[%[2]s]) > 0 or (%[1]s > 0 unless %[1]s offset %[2]s)", counter, span)
}
