package quota

import (
	"cmp"
	"time"

	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// Pool is the state of every account. The zero value is empty, and a pool
// written as JSON and read back behaves exactly as before.
type Pool struct {
	// Now is log time.
	Now time.Time `json:"now,omitzero"`
	// NextBeat is the first minute that has had no heartbeat.
	NextBeat time.Time `json:"next_beat,omitzero"`
	// Accounts is sorted by id, then seat.
	Accounts []*Account `json:"accounts,omitempty"`
	Roster   Roster     `json:"-"`

	// Nothing expires before due; zero when that is not known.
	due time.Time
}

// Apply takes in one turn, once log time has reached it. It completes t with
// what only the state can tell: the seat, the plan, the alias and who refused.
// A reason other than "" says which limit kept a part of t out.
func (p *Pool) Apply(t *turn.Turn) ([]pool.Change, skip.Reason) {
	a, reason := p.account(t)
	if a == nil {
		// An account that nobody keeps gives the same answers as a new one.
		a = &Account{ID: t.Account, Seat: t.Seat}
		_, _ = p.apply(a, t)
		return nil, reason
	}
	changes, reason := p.apply(a, t)
	if due := a.due(); due.Before(p.due) {
		p.due = due
	}
	return changes, reason
}

func (p *Pool) apply(a *Account, t *turn.Turn) (changes []pool.Change, reason skip.Reason) {
	if a.Plan == "" || !t.Time.Before(a.SeenAt) {
		a.Plan = cmp.Or(t.Plan, a.Plan)
	}
	a.SeenAt = latest(a.SeenAt, t.Time)
	listing, _ := p.Roster.lookup(a.ID, a.Seat)
	a.Name = cmp.Or(t.Alias, a.Name)
	t.Seat, t.Plan, t.Alias = a.Seat, cmp.Or(t.Plan, a.Plan), cmp.Or(t.Alias, listing.Name, a.Name)

	now := p.Now.Unix()
	for _, l := range a.Limits {
		l.expireWindows(now)
	}
	change := func(family string, apply func(*Limit) transition) {
		l := a.limit(family)
		if l == nil {
			reason = skip.TooManyFamilies
			return
		}
		if tr := apply(l); tr != (transition{}) && !listing.Ignore {
			changes = append(changes, pool.Change{Time: t.Time, Row: a.row(l, listing, now), Ending: tr.ended})
		}
	}

	a.settleFamilies(t)
	for i := range t.Readings {
		r := &t.Readings[i]
		change(r.Family, func(l *Limit) transition { return l.read(t, r, now) })
	}
	fail := func(l *Limit) transition { return l.fail(t, now) }
	switch f := t.Failure; {
	case f.IsRefusal():
		f.Family = cmp.Or(f.Family, a.whoRefused(t))
		change(f.Family, fail)
	case f != nil && f.LockedOut:
		change(turn.Codex, fail)
	case t.Kind == turn.Completion && !t.Prewarm:
		// Only upstream's word makes a model's own limit known.
		if family := a.modelFamily(t.Model); a.find(family) != nil || family == turn.Codex && !t.Started.IsZero() {
			change(family, func(l *Limit) transition { return l.complete(t) })
		}
	case f != nil && a.modelFamily(t.Model) == turn.Codex:
		a.limit(turn.Codex) // any other error only shows that the account is in the pool
	}
	return changes, reason
}
