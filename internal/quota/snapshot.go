package quota

import (
	"cmp"
	"slices"

	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// Snapshot gives the state at log time.
func (p *Pool) Snapshot() pool.Snapshot {
	roster, now := p.fittedRoster(), p.Now.Unix()
	s := pool.Snapshot{Time: p.Now, Rows: make([]pool.Row, 0, len(p.Accounts)), Listed: p.Listed, Misfits: roster.misfits}
	for _, a := range slices.Concat(p.Accounts, roster.unseen) {
		listing := p.listing(a)
		if listing.Ignore {
			continue
		}
		if p.stranger(a) {
			s.Strangers++
			continue
		}
		for _, l := range a.Limits {
			l.expireWindows(now)
		}
		if l := p.codexRow(a, listing); l != nil {
			s.Rows = append(s.Rows, a.row(l, listing, now))
			s.Totals.Add(&s.Rows[len(s.Rows)-1])
		}
		for _, l := range a.Limits {
			if l.Family != turn.Codex {
				s.Rows = append(s.Rows, a.row(l, listing, now))
			}
		}
	}
	if len(roster.unseen) > 0 {
		slices.SortStableFunc(s.Rows, func(a, b pool.Row) int { return pool.CompareSeats(&a, &b) })
	}
	return s
}

// codexRow gives the limit by which an account counts in the pool, or nil.
func (p *Pool) codexRow(a *Account, listing Listing) *Limit {
	switch l := a.find(turn.Codex); {
	case listing.Ignore, p.stranger(a):
		return nil
	case l == nil && listing.ID != "":
		return &Limit{Family: turn.Codex}
	default:
		return l
	}
}

// state gives a limit's state and, if that is known, when it is available again.
func (a *Account) state(l *Limit, now int64) (state pool.State, returnsAt int64) {
	full := l.binding()
	switch {
	case a.Member.Standing == turn.Paused:
		return pool.Paused, 0
	case l.Block != nil:
		state, returnsAt = pool.Blocked, l.Block.Until
	case a.benched(now):
		state, returnsAt = pool.Benched, a.Member.HeldUntil
	case (full != nil || l.Reached) && l.hasCredits():
		return pool.OnCredits, 0
	case full != nil:
		return pool.Full, full.ResetAt
	default:
		return pool.OK, 0
	}
	if returnsAt != 0 && full != nil && full.ResetAt > returnsAt+tolerance && !l.hasCredits() {
		returnsAt = full.ResetAt
	}
	return state, returnsAt
}

func (a *Account) row(l *Limit, listing Listing, now int64) pool.Row {
	l.expireWindows(now)
	r := pool.Row{
		Account: a.ID, Seat: a.Seat, Name: cmp.Or(listing.Name, a.Name), Plan: a.Plan, Family: l.Family,
		Reached: l.Reached, Balance: l.Credits.Balance, HasCredits: l.hasCredits(), Past: l.Past,
	}
	r.State, r.ReturnsAt = a.state(l, now)
	if a.Member.Standing == turn.Held {
		r.BenchedUntil = a.Member.HeldUntil
	}
	if !l.ObservedAt.IsZero() {
		r.ObservedAt = l.ObservedAt.Unix()
	}
	if b := l.Block; b != nil {
		r.Block, r.Reached = new(b.Block), r.Reached || b.Reason != pool.ReasonAuth
	}
	for i := range l.Windows {
		if w := &l.Windows[i]; !w.Disproved {
			r.Windows = append(r.Windows, pool.Window{Kind: w.Kind, Name: w.name(), Used: w.Used, Minutes: w.Minutes, ResetAt: w.ResetAt, ReadAt: w.ReadAt})
		}
	}
	return r
}
