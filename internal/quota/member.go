package quota

import (
	"cmp"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/timing"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

func (a *Account) isMember() bool { return a.Member.Standing != "" }

// stranger reports whether codex-lb's own list is known, and lacks the account.
func (p *Pool) stranger(a *Account) bool { return p.Listed && !a.isMember() }

// census makes the members the whole pool.
func (p *Pool) census() {
	for _, a := range p.Accounts {
		if !a.isMember() {
			p.endAll(a, p.Now)
		}
	}
	p.Listed = true
	p.regroup()
}

// ForgetCensus makes the pool what the logs show again, for a run that has lost its store.
func (p *Pool) ForgetCensus() {
	for _, a := range p.Accounts {
		a.Member, a.Handle = turn.Member{}, ""
		if l := a.find(turn.Codex); l != nil && l.Block != nil {
			l.Block.Pinned = false
		}
	}
	p.Listed, p.due = false, time.Time{}
	p.regroup()
}

// remove takes out the account that t names.
func (p *Pool) remove(t *turn.Turn) {
	from, seats := p.seats(t.Account)
	i := slices.IndexFunc(seats, func(a *Account) bool {
		return a.isMember() && (t.Handle != "" && a.Handle == t.Handle || a.Seat == t.Seat)
	})
	if i < 0 {
		return
	}
	t.Seat = cmp.Or(t.Seat, seats[i].Seat)
	p.endAll(seats[i], t.Time)
	p.Accounts = slices.Delete(p.Accounts, from+i, from+i+1)
	p.regroup()
}

// endAll ends the blocks of an account that leaves the pool.
func (p *Pool) endAll(a *Account, at time.Time) {
	for _, l := range a.Limits {
		if l.Block != nil {
			at := timing.Later(at, time.Unix(l.Block.Since, 0).UTC())
			p.announce(a, l, at, l.unblock(at, pool.EndRemoved))
		}
	}
}

// stand takes in what codex-lb holds of an account.
func (p *Pool) stand(a *Account, t *turn.Turn) {
	m, now := *t.Member, p.Now.Unix()
	joins, wasStranger, refused := !a.isMember(), p.stranger(a), m.RefusedAt > a.Member.RefusedAt
	a.Member, a.Handle, a.Name, a.Plan = m, t.Handle, t.Alias, cmp.Or(t.Plan, a.Plan)
	if joins && len(p.roster.listings) > 0 {
		p.regroup()
	}
	codex := a.limit(turn.Codex)
	for _, l := range a.Limits {
		if wasStranger && l.Block != nil { // nobody has heard of it yet
			p.announce(a, l, t.Time, transition{started: true})
		}
	}
	switch b := codex.Block; {
	case m.Standing == turn.LockedOut:
		p.announce(a, codex, t.Time, codex.pin(t))
	case m.Standing != turn.Paused && b != nil && b.Pinned:
		b.Pinned, a.Unauthorized = false, streak{}
		p.announce(a, codex, t.Time, codex.succeed(t.Time, t))
		p.announce(a, codex, t.Time, codex.blockIfFull(t, now))
	}
	if refused {
		a.Inferred, a.LiftableAt, a.HoldKept = false, 0, false
		a.explainHold(t)
	}
}

// pin gives the limit an auth block that lasts as long as the account's standing.
func (l *Limit) pin(t *turn.Turn) transition {
	if l.Block == nil {
		l.Block = &Block{Block: pool.Block{Since: t.Time.Unix()}}
	}
	b := l.Block
	started := b.Reason != pool.ReasonAuth
	b.Reason, b.Until, b.Window, b.Doubtful, b.Pinned = pool.ReasonAuth, 0, "", false, true
	b.EvidenceAt, l.ObservedAt = timing.Later(b.EvidenceAt, t.Time), timing.Later(l.ObservedAt, t.Time)
	return transition{started: started}
}
