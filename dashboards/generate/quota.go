package main

import (
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

func quotaBoard() board {
	// Loki lists the values of stream labels only, and these two are structured metadata.
	account := dashboard.NewTextBoxVariableBuilder("account").Label("Account").
		Description("The start of an account's id or alias, in any case; empty for all.").
		DefaultValue(dashboard.StringOrMap{String: new("")}).Current(chosen("", ""))
	family := dashboard.NewCustomVariableBuilder("family").Label("Family").
		Description("The limit: codex is the whole account's. Type the name of one that is not listed.").
		Values(dashboard.StringOrMap{String: new("codex,gpt-5.3-codex-spark,gpt-reserve,code_review")}).
		Current(chosen("codex", "codex")).Multi(true).AllowCustomValue(true).IncludeAll(true).AllValue(".*")
	return board{
		uid: "quotalog-quota", title: "Codex quota", source: lokiSource,
		about:     "Who is out, why, until when, and whether the pool will last. It needs Loki alone.",
		variables: []cog.Builder[dashboard.VariableModel]{account, family},
		rows: []row{
			{title: "Now", panels: ofThePresent(slices.Concat([]panel{outTable()}, poolTiles(), []panel{accountTable(), forecastTable(), sizeTable()})...)},
			{title: "History", panels: history()},
			{title: "Who used the quota", panels: usage()},
			{title: "Failures", panels: failures()},
			{title: "Log", panels: []panel{eventLog()}},
			{title: "Model limits, credits and other windows", folded: true, panels: slices.Concat(ofThePresent(modelTable()), []panel{credits()}, windowGraphs(windows[2:], usedOnLoki))},
		},
	}
}
