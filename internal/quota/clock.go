package quota

import (
	"log/slog"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/timing"
	"github.com/quotalog/quotalog/stages/turn"
)

// forgetAfter is how long an account that is neither blocked nor a member stays unseen in the pool.
const forgetAfter = 8 * day

var never = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// Listener hears the changes, shifts and heartbeats that the passing of time brings, in order.
type Listener func(slog.Record) error

// Advance moves log time forward to t; never back. With beats, it gives the
// state on each whole minute. A heartbeat waits until time is past its minute, so
// that it reflects a record stamped with that minute.
func (p *Pool) Advance(t time.Time, beats bool, tell Listener) error {
	if !t.After(p.Now) {
		return nil
	}
	for p.NextBeat.Before(t) {
		switch {
		case !beats, p.Now.IsZero(), len(p.Accounts) == 0 && len(p.roster.listings) == 0:
			p.NextBeat = NextMinute(t)
		case t.Sub(p.NextBeat) > forgetAfter && !slices.ContainsFunc(p.Accounts, func(a *Account) bool { return a.active(p.Now) }):
			// Members and listed accounts are never forgotten, but years of silence need no heartbeats.
			p.NextBeat = NextMinute(t.Add(-forgetAfter))
		default:
			if err := p.beat(tell); err != nil {
				return err
			}
		}
	}
	return p.moveTo(t, tell)
}

// Finish gives the heartbeat that is still owed if input ends on a whole minute.
func (p *Pool) Finish(tell Listener) error {
	if p.Now.IsZero() || p.NextBeat.After(p.Now) {
		return nil
	}
	return p.beat(tell)
}

// NextMinute gives the time of the first heartbeat that reflects t.
func NextMinute(t time.Time) time.Time { return t.Add(time.Minute - 1).Truncate(time.Minute) }

func (p *Pool) beat(tell Listener) error {
	if err := p.moveTo(p.NextBeat, tell); err != nil {
		return err
	}
	p.NextBeat = p.NextBeat.Add(time.Minute)
	if s := p.Snapshot(); len(s.Rows) > 0 {
		return tell(s.Record())
	}
	return nil
}

// moveTo stops at each time up to t at which something is due.
func (p *Pool) moveTo(t time.Time, tell Listener) error {
	if p.Now.IsZero() {
		p.Now = t
	}
	for !p.due.After(t) {
		p.Now = timing.Later(p.Now, p.due)
		p.expire()
		news := p.news
		p.news = nil
		for _, r := range news {
			if err := tell(r); err != nil {
				return err
			}
		}
	}
	p.Now = t
	return nil
}

// expire ends the windows and blocks, and forgets the families and accounts, that are due.
func (p *Pool) expire() {
	p.due = never
	for _, a := range p.Accounts {
		for _, l := range a.Limits {
			l.expireWindows(p.Now.Unix())
			if l.Block == nil {
				continue
			}
			if at, how := l.Block.deadline(); !at.After(p.Now) {
				p.announce(a, l, at, l.unblock(at, how))
			}
		}
	}
	before := len(p.Accounts)
	p.Accounts = slices.DeleteFunc(p.Accounts, func(a *Account) bool {
		a.Limits = slices.DeleteFunc(a.Limits, func(l *Limit) bool { return l.retires() && !p.Now.Before(l.ObservedAt.Add(Horizon)) })
		due := a.due(p.Now)
		if due.After(p.Now) {
			p.due = timing.Earlier(p.due, due)
		}
		return !due.After(p.Now)
	})
	if len(p.Accounts) < before {
		p.regroup()
	}
	p.shiftAll(p.Now)
}

// retires reports whether the family leaves the state once upstream stops reporting it.
func (l *Limit) retires() bool { return l.Family != turn.Codex && l.Block == nil }

// active reports whether the account was seen of late, or has a block that will end.
func (a *Account) active(now time.Time) bool {
	return now.Sub(a.SeenAt) < forgetAfter || slices.ContainsFunc(a.Limits, func(l *Limit) bool { return l.Block != nil && !l.Block.Pinned })
}

// due gives the next time at which the account changes with no record.
func (a *Account) due(now time.Time) time.Time {
	due, kept := never, a.isMember()
	for _, l := range a.Limits {
		if l.Block != nil {
			at, _ := l.Block.deadline()
			due, kept = timing.Earlier(due, at), true
		} else if l.retires() {
			due = timing.Earlier(due, l.ObservedAt.Add(Horizon))
		}
		for i := range l.Windows {
			if w := &l.Windows[i]; l.Reached || w.used() >= nearlyFull {
				due = timing.Earlier(due, time.Unix(w.end(), 0).UTC())
			}
		}
	}
	if a.Member.HeldUntil > now.Unix() {
		due = timing.Earlier(due, time.Unix(a.Member.HeldUntil, 0).UTC())
	}
	if !kept {
		due = timing.Earlier(due, a.SeenAt.Add(forgetAfter))
	}
	return due
}
