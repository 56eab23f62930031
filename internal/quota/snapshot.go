package quota

import (
	"cmp"
	"slices"

	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// Snapshot gives the state at log time.
func (p *Pool) Snapshot() pool.Snapshot {
	s := pool.Snapshot{Time: p.Now, Rows: make([]pool.Row, 0, len(p.Accounts))}
	now := p.Now.Unix()
	add := func(a *Account, l *Limit, listing Listing) {
		row := a.row(l, listing, now)
		s.Rows = append(s.Rows, row)
		if l.Family == turn.Codex {
			count(&s.Totals, &row)
		}
	}
	for _, a := range p.Accounts {
		listing, listed := p.Roster.lookup(a.ID, a.Seat)
		if listing.Ignore {
			continue
		}
		if listed && a.find(turn.Codex) == nil {
			add(a, &Limit{Family: turn.Codex}, listing)
		}
		for _, l := range a.Limits {
			add(a, l, listing)
		}
	}
	if unseen := p.unseen(); len(unseen) > 0 {
		for _, listing := range unseen {
			add(&Account{ID: listing.ID, Seat: listing.Seat}, &Limit{Family: turn.Codex}, listing)
		}
		slices.SortStableFunc(s.Rows, func(a, b pool.Row) int { return pool.CompareSeats(&a, &b) })
	}
	return s
}

// unseen gives the listed accounts that have no state.
func (p *Pool) unseen() (listings []Listing) {
	for _, l := range p.Roster {
		_, seats := p.seats(l.ID)
		seen := slices.ContainsFunc(seats, func(a *Account) bool { return l.Seat == "" || a.Seat == "" || a.Seat == l.Seat })
		if !seen && !l.Ignore {
			listings = append(listings, l)
		}
	}
	return listings
}

func count(t *pool.Totals, r *pool.Row) {
	t.Accounts++
	if r.Available() {
		t.Available++
	}
	if r.State == pool.Blocked {
		t.Blocked++
	}
	if r.ReturnsAt != 0 && (t.NextResetAt == 0 || r.ReturnsAt < t.NextResetAt) {
		t.NextResetAt = r.ReturnsAt
	}
}

func (a *Account) row(l *Limit, listing Listing, now int64) pool.Row {
	l.expireWindows(now)
	r := pool.Row{
		Account: a.ID, Seat: a.Seat, Name: cmp.Or(listing.Name, a.Name), Plan: a.Plan, Family: l.Family,
		State: pool.OK, Reached: l.Reached, Balance: l.Credits.Balance, Past: l.Past,
	}
	if !l.ObservedAt.IsZero() {
		r.ObservedAt = l.ObservedAt.Unix()
	}
	full := l.binding()
	switch b := l.Block; {
	case b != nil:
		r.State, r.Block, r.ReturnsAt = pool.Blocked, new(b.Block), b.Until
		r.Reached = r.Reached || b.Reason != pool.ReasonAuth
		if b.Until != 0 && full != nil && full.ResetAt > b.Until+tolerance && !usable(l.Credits) {
			r.ReturnsAt = full.ResetAt
		}
	case (full != nil || l.Reached) && usable(l.Credits):
		r.State = pool.OnCredits
	case full != nil:
		r.State, r.ReturnsAt = pool.Full, full.ResetAt
	}
	for i := range l.Windows {
		w := &l.Windows[i]
		r.Windows = append(r.Windows, pool.Window{Kind: w.Kind, Name: w.name(), Used: w.Used, Minutes: w.Minutes, ResetAt: w.ResetAt, ReadAt: w.ReadAt})
	}
	return r
}
