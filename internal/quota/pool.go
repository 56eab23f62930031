package quota

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/quotalog/quotalog/internal/timing"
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
	// Listed says that the members are the whole pool.
	Listed bool `json:"listed,omitzero"`
	// Summaries is what the shifts so far have told, by account and seat.
	Summaries map[string]summary `json:"faces,omitempty"`

	roster roster
	// Nothing expires before due; zero when that is not known.
	due time.Time
	// summariesComplete is false while Summaries may have accounts too many or too few.
	summariesComplete bool
	// news holds the changes and shifts that the caller has yet to get.
	news []slog.Record
	// noneLiftable saves a look at every account for each request.
	noneLiftable bool
}

// Apply takes in one turn, once log time has reached it, and gives the changes
// and shifts that follow. It completes t with what only the state can tell: the
// seat, the plan, the alias and who refused. A reason other than "" says which
// limit kept a part of t out.
func (p *Pool) Apply(t *turn.Turn) (news []slog.Record, reason skip.Reason) {
	switch {
	case t.Kind == turn.Census:
		p.census()
	case t.Member != nil && t.Member.Standing == turn.Removed:
		p.remove(t)
	case t.Undated && t.Member == nil:
		p.complete(t)
	case t.Account != "" || t.Failure != nil || len(t.Readings) > 0:
		var a *Account
		if a, reason = p.account(t); a == nil {
			p.complete(t)
			break
		}
		reason = p.apply(a, t)
		p.noteLiftable(a)
		if p.due = timing.Earlier(p.due, a.due(p.Now)); p.summariesComplete {
			p.shift(a, p.Now)
		}
	}
	if (t.Usage != nil || t.Failure != nil && t.Failure.Class == turn.NoAccount) && !t.Undated {
		p.keepHolds(t)
	}
	if !p.summariesComplete && !p.Now.IsZero() {
		p.shiftAll(p.Now)
	}
	news, p.news = p.news, nil
	return news, reason
}

// complete fills in a turn that changes no state, as for an account that is new.
func (p *Pool) complete(t *turn.Turn) {
	known := len(p.news)
	_ = p.apply(&Account{ID: t.Account, Seat: t.Seat}, t)
	p.news = p.news[:known]
}

func (p *Pool) apply(a *Account, t *turn.Turn) (reason skip.Reason) {
	now := p.Now.Unix()
	for _, l := range a.Limits {
		l.expireWindows(now)
		if t.Usage != nil && t.Kind == turn.Report {
			l.Block.noteOutcome(t)
		}
	}
	if t.Member != nil {
		p.stand(a, t)
		t.Alias = "" // codex-lb's alias gives way to the listing's
	}
	a.identify(t, p.listing(a))

	change := func(family string, apply func(*Limit) transition) {
		if l := a.limit(family); l != nil {
			p.announce(a, l, t.Time, apply(l))
		} else {
			reason = skip.TooManyFamilies
		}
	}
	a.settleFamilies(t)
	for i := range t.Readings {
		if r := &t.Readings[i]; r.Polled {
			change(r.Family, func(l *Limit) transition { return l.poll(t, r, now) })
			change(r.Family, func(l *Limit) transition { return l.blockIfFull(t, now) })
		} else {
			change(r.Family, func(l *Limit) transition { return l.read(t, r, now) })
		}
	}
	if t.Failure != nil && a.echoesHold(t) {
		t.Failure = nil
	}
	f := t.Failure
	if f != nil && t.Member == nil && (f.IsRefusal() || f.Class == turn.Throttle) {
		a.Last429 = t.Time
	}
	switch lockedOut := a.lockedOut(t); {
	case f.IsRefusal():
		f.Family = cmp.Or(f.Family, a.whoRefused(t))
		change(f.Family, func(l *Limit) transition { return l.fail(t, now) })
	case lockedOut:
		change(turn.Codex, func(l *Limit) transition { return l.fail(t, now) })
	case t.Kind == turn.Selection:
		change(turn.Codex, func(l *Limit) transition { return l.selected(t) })
	case t.Kind == turn.Completion && !t.Prewarm:
		// Only upstream's word makes a model's own limit known.
		if family := a.modelFamily(t.Model); a.find(family) != nil || family == turn.Codex && !t.Started.IsZero() {
			change(family, func(l *Limit) transition { return l.complete(t) })
		}
	case f != nil && a.ID != "" && a.modelFamily(t.Model) == turn.Codex:
		a.limit(turn.Codex) // any other error only shows that the account is in the pool
	}
	return reason
}

// identify takes in who t says that the account is, and fills in what t lacks.
func (a *Account) identify(t *turn.Turn, listing Listing) {
	if a.Plan == "" || !a.isMember() && !t.Time.Before(a.SeenAt) {
		a.Plan = cmp.Or(t.Plan, a.Plan)
	}
	a.SeenAt, a.Name = timing.Later(a.SeenAt, t.Time), cmp.Or(t.Alias, a.Name)
	t.Seat, t.Plan, t.Alias = cmp.Or(t.Seat, a.Seat), cmp.Or(t.Plan, a.Plan), cmp.Or(t.Alias, listing.Name, a.Name)
}

// announce tells of a block's start or end, unless the account is not in the pool.
func (p *Pool) announce(a *Account, l *Limit, at time.Time, tr transition) {
	if tr == (transition{}) {
		return
	}
	listing := p.listing(a)
	if listing.Ignore || p.stranger(a) {
		return
	}
	c := &pool.Change{Time: at, Row: a.row(l, listing, p.Now.Unix()), Ending: tr.ended}
	if c.Ending != nil {
		c.Time = timing.Later(at, time.Unix(c.Ending.Since, 0).UTC())
		if c.Ending.How == pool.EndRemoved {
			c.Row.State, c.Row.ReturnsAt = pool.Removed, 0
		}
	}
	p.news = append(p.news, c.Record())
}
