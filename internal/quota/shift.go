package quota

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/quotalog/quotalog/stages/pool"
)

// summary is what a [pool.Shift] follows of an account's codex row.
type summary struct {
	State      pool.State `json:"state"`
	ReturnsAt  int64      `json:"returns_at,omitzero"`
	Plan       string     `json:"plan,omitzero"`
	Name       string     `json:"name,omitzero"`
	HasCredits bool       `json:"has_credits,omitzero"`
	Listed     bool       `json:"listed,omitzero"`
}

func summaryKey(a *Account) string { return a.ID + " " + a.Seat }

// shift tells of a change in the account's codex row, and reports whether it has one.
func (p *Pool) shift(a *Account, at time.Time) bool {
	listing := p.listing(a)
	l := p.codexRow(a, listing)
	if l == nil {
		return false
	}
	f := summary{Plan: a.Plan, Name: cmp.Or(listing.Name, a.Name), HasCredits: l.hasCredits(), Listed: p.Listed}
	if f.State, f.ReturnsAt = a.state(l, p.Now.Unix()); f == a.summary {
		return true
	}
	if a.summary = f; f != p.Summaries[summaryKey(a)] {
		if p.Summaries == nil {
			p.Summaries = map[string]summary{}
		}
		p.Summaries[summaryKey(a)] = f
		p.news = append(p.news, (&pool.Shift{Time: at, Row: a.row(l, listing, p.Now.Unix()), Listed: p.Listed}).Record())
	}
	return true
}

// shiftAll does so for every account. Those that have left come last, so that
// an account which only gains its seat leaves the pool empty at no time.
func (p *Pool) shiftAll(at time.Time) {
	gone := maps.Clone(p.Summaries)
	for _, a := range slices.Concat(p.Accounts, p.fittedRoster().unseen) {
		if a.summary = (summary{}); p.shift(a, at) {
			delete(gone, summaryKey(a))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(gone)) {
		delete(p.Summaries, key)
		id, seat, _ := strings.Cut(key, " ")
		p.news = append(p.news, (&pool.Shift{Time: at, Row: pool.Row{Account: id, Seat: seat}, Gone: true, Listed: p.Listed}).Record())
	}
	p.summariesComplete = true
}
