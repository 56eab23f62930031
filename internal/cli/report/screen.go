package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/quotalog/quotalog/internal/cli/screen"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/pool"
)

// How many rows of each kind fit one screen.
const (
	maxOutages  = 5
	maxAccounts = 10
	maxShares   = 5
	maxChanges  = 3
)

// noticeable is the outside share from which it is more than the noise of rounding.
const noticeable = 0.05

type view struct {
	*Report
	screen.Style
	all    bool
	labels []string
}

type row = []screen.Cell

func left(text string) screen.Cell  { return screen.Cell{Text: text} }
func right(text string) screen.Cell { return screen.Cell{Text: text, Right: true} }

// header takes the alignment of each title from the row below it.
func header(below row, titles ...string) (cells row) {
	for i, title := range titles {
		cells = append(cells, screen.Cell{Text: title, Color: screen.Faint, Right: below[i].Right})
	}
	return cells
}

// Screen lays the report out. Unless all is set, long lists keep only their weightiest rows.
func (r *Report) Screen(style screen.Style, all bool) string {
	if len(r.Accounts) == 0 && len(r.Keys) == 0 {
		return fmt.Sprintf("No account is known at %s.\n", screen.Instant(r.End))
	}
	style.Width = min(style.Width, 100) // longer lines of prose are hard to read
	rows := make([]pool.Row, len(r.Accounts))
	for i, a := range r.Accounts {
		rows[i] = pool.Row{Account: a.ID, Seat: a.Seat, Name: a.Name}
	}
	v := view{r, style, all, screen.Labels(rows)}
	parts := []string{v.conclusion(), v.outages(), v.whatIfs(), v.accounts(), v.shares(), v.notes()}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// weightiest gives the indexes of the rows to show, heaviest first, and of the rest.
func (v view) weightiest(rows, limit int, heavier func(i, j int) int) (shown, rest []int) {
	for i := range rows {
		shown = append(shown, i)
	}
	slices.SortStableFunc(shown, func(i, j int) int { return -heavier(i, j) })
	if v.all || rows <= limit+1 {
		return shown, nil
	}
	return shown[:limit], shown[limit:]
}

func (v view) more(text string) string {
	return v.Paragraph(screen.Faint, "", "and "+text+"; --all lists them")
}

func known(n *int64) string {
	if n == nil {
		return "?"
	}
	return number(*n)
}

func (v view) outages() string {
	if len(v.Outages) == 0 {
		return ""
	}
	seconds := func(i int) int64 { return v.Outages[i].To - v.Outages[i].From }
	failed := func(i int) int64 { return *cmp.Or(v.Outages[i].FailedRequests, new(int64)) }
	shown, rest := v.weightiest(len(v.Outages), maxOutages, func(i, j int) int {
		return cmp.Or(cmp.Compare(failed(i), failed(j)), cmp.Compare(seconds(i), seconds(j)))
	})
	slices.Sort(shown)
	var rows []row
	for _, i := range shown {
		o, until := v.Outages[i], "ongoing"
		if o.To < v.End {
			until = moment(o.To)
		}
		rows = append(rows, row{left(moment(o.From)), left(until), right(length(seconds(i))), right(known(o.FailedRequests))})
	}
	out := v.Table(append([]row{header(rows[0], "OUTAGE FROM", "UNTIL", "LENGTH", "FAILED")}, rows...), 0)
	if len(rest) > 0 {
		var restSeconds int64
		for _, i := range rest {
			restSeconds += seconds(i)
		}
		out += v.more(fmt.Sprintf("%d lesser outages, of %s in all", len(rest), length(restSeconds)))
	}
	return out
}

func (v view) whatIfs() string {
	var rows []row
	for plan := range slices.Chunk(v.WhatIf, len(whatIfCounts)) {
		cells := row{left(planName(plan[0].Add))}
		for _, w := range plan {
			cells = append(cells, right(about(w.FailedRequests)), right(length(w.OutageSeconds/minute*minute)))
		}
		rows = append(rows, cells)
	}
	if rows == nil {
		return ""
	}
	return v.Table(append([]row{
		header(rows[0], "WHAT IF", "ONE FEWER", "", "ONE MORE", "", "TWO MORE", ""),
		header(rows[0], "", "failed", "empty", "failed", "empty", "failed", "empty"),
	}, rows...), 0)
}

func (a *Account) outside() float64 { return *cmp.Or(a.OutsideShare, new(float64)) }

// odd puts the accounts with a changed size or outside use before the others.
func (a *Account) odd() float64 {
	if a.outside() < noticeable {
		return float64(len(a.SizeChanges))
	}
	return float64(len(a.SizeChanges)) + a.outside()
}

func (v view) accounts() string {
	shown, rest := v.weightiest(len(v.Accounts), maxAccounts, func(i, j int) int {
		a, b := &v.Accounts[i], &v.Accounts[j]
		return cmp.Or(cmp.Compare(a.odd(), b.odd()), cmp.Compare(a.BlockedSeconds, b.BlockedSeconds))
	})
	if len(shown) == 0 {
		return ""
	}
	var rows []row
	for _, i := range shown {
		rows = append(rows, v.account(i))
	}
	titles := header(rows[0], "ACCOUNT", "PLAN", "BLOCKED", "", "SIZE", "UNUSED", "", "SIZE", "UNUSED", "OUTSIDE")
	for _, column := range []int{3, 6} {
		if !slices.ContainsFunc(rows, func(r row) bool { return r[column].Text != "" }) {
			titles[column+1].Text, titles[column+2].Text = "", ""
		}
	}
	out := v.Table(append([]row{titles}, rows...), 0)
	if len(rest) > 0 {
		out += v.more(fmt.Sprintf("%d more accounts", len(rest)))
	}
	return out
}

func (v view) account(i int) row {
	a := &v.Accounts[i]
	outside := right("?")
	if a.outside() >= noticeable {
		outside.Text, outside.Color = percent(a.outside()), screen.Yellow
	} else if a.OutsideShare != nil {
		outside.Text = "-"
	}
	plan := planName(a.Plan)
	cells := row{left(v.labels[i]), left(plan[:min(len(plan), 10)]), right(length(a.BlockedSeconds)), {}, right(""), right(""), {}, right(""), right(""), outside}
	for _, kind := range a.kinds {
		window := cells[6:]
		if kind == "5h" || kind == "1d" {
			window = cells[3:]
		}
		window[0], window[1].Text, window[2].Text = screen.Cell{Text: kind, Color: screen.Faint}, "?", "?"
		if size, ok := a.SizeUSD[kind]; ok {
			window[1].Text = dollars(size)
		}
		if unused, ok := a.UnusedShare[kind]; ok {
			window[2].Text = percent(unused)
		}
	}
	return cells
}

// weight is a share's cost, or its requests if nothing has a cost.
func (v view) weight(s Share) float64 {
	if len(v.CostByKey) == 0 {
		return float64(s.Requests)
	}
	return s.CostUSD
}

func (v view) total() (sum float64) {
	for _, key := range v.Keys {
		sum += v.weight(key)
	}
	return sum
}

func (s Share) label() string {
	if s.ID == field.Overflow {
		return "(past the cap)"
	}
	return cmp.Or(s.Name, screen.Labels([]pool.Row{{Account: s.ID}})[0], "(none)")
}

func (v view) shares() string {
	if v.total() == 0 {
		return ""
	}
	rows := slices.Concat(v.sharesOf("API key", v.Keys), v.sharesOf("Client", v.Clients), v.sharesOf("Model", v.Models))
	return v.Table(append([]row{header(rows[0], "USED BY", "", "SHARE", "", "COST", "REQUESTS")}, rows...), 1)
}

func (v view) sharesOf(title string, shares []Share) (rows []row) {
	if !v.all && len(shares) > maxShares {
		rest := Share{use: use{Name: fmt.Sprintf("(%d others)", len(shares)-maxShares+1)}}
		for _, s := range shares[maxShares-1:] {
			rest.CostUSD += s.CostUSD
			rest.Requests += s.Requests
		}
		shares = append(slices.Clone(shares[:maxShares-1]), rest)
	}
	const barWidth = 20
	total := v.total()
	for _, s := range shares {
		share := v.weight(s) / total
		filled := min(int(math.Round(share*barWidth)), barWidth)
		bar := strings.Repeat("█", filled) + strings.Repeat("░", barWidth-filled)
		rows = append(rows, row{left(title), left(s.label()), left(bar), right(percent(share)), right(dollars(s.CostUSD)), right(number(s.Requests))})
		title = ""
	}
	return rows
}

func (v view) notes() (out string) {
	for _, note := range v.Notes {
		out += v.Paragraph(screen.Faint, "* ", note)
	}
	return out
}
