package quota

import (
	"slices"
	"time"

	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// forgetAfter is how long an account that is not blocked stays unseen in the pool.
const forgetAfter = 8 * day

// Listener hears what the passing of time brings, in order.
type Listener struct {
	Change func(pool.Change) error
	// Beat, if not nil, gets the state on each whole minute.
	Beat func(pool.Snapshot) error
}

// Advance moves log time forward to t; never back. A minute's heartbeat waits
// until time is past it, so that it reflects a record stamped with that minute.
func (p *Pool) Advance(t time.Time, to Listener) error {
	if !t.After(p.Now) {
		return nil
	}
	for p.NextBeat.Before(t) {
		switch empty := len(p.Accounts) == 0; {
		case to.Beat == nil, p.Now.IsZero(), empty && len(p.Roster) == 0:
			p.NextBeat = NextMinute(t)
		case empty && t.Sub(p.NextBeat) > forgetAfter:
			// Listed accounts are never forgotten, but years of silence need no heartbeats.
			p.NextBeat = NextMinute(t.Add(-forgetAfter))
		default:
			if err := p.beat(to); err != nil {
				return err
			}
		}
	}
	return p.moveTo(t, to)
}

// Finish gives the heartbeat that is still owed if input ends on a whole minute.
func (p *Pool) Finish(to Listener) error {
	if to.Beat == nil || p.Now.IsZero() || p.NextBeat.After(p.Now) {
		return nil
	}
	return p.beat(to)
}

// NextMinute gives the time of the first heartbeat that reflects t.
func NextMinute(t time.Time) time.Time { return t.Add(time.Minute - 1).Truncate(time.Minute) }

func (p *Pool) beat(to Listener) error {
	if err := p.moveTo(p.NextBeat, to); err != nil {
		return err
	}
	p.NextBeat = p.NextBeat.Add(time.Minute)
	if s := p.Snapshot(); len(s.Rows) > 0 {
		return to.Beat(s)
	}
	return nil
}

// moveTo ends the blocks and forgets the accounts that are due by t.
func (p *Pool) moveTo(t time.Time, to Listener) error {
	p.Now = t
	if t.Before(p.due) {
		return nil
	}
	var changes []pool.Change
	p.due = t.Add(forgetAfter)
	p.Accounts = slices.DeleteFunc(p.Accounts, func(a *Account) bool {
		changes = append(changes, p.endBlocks(a)...)
		a.Limits = slices.DeleteFunc(a.Limits, func(l *Limit) bool { return l.retires() && !t.Before(l.ObservedAt.Add(Horizon)) })
		due := a.due()
		if due.After(t) && due.Before(p.due) {
			p.due = due
		}
		return !due.After(t)
	})
	slices.SortStableFunc(changes, func(a, b pool.Change) int { return a.Time.Compare(b.Time) })
	for _, c := range changes {
		if err := to.Change(c); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pool) endBlocks(a *Account) (changes []pool.Change) {
	for _, l := range a.Limits {
		if l.Block == nil {
			continue
		}
		if at, how := l.Block.deadline(); !at.After(p.Now) {
			ending := l.unblock(at, how).ended
			if listing, _ := p.Roster.lookup(a.ID, a.Seat); !listing.Ignore {
				changes = append(changes, pool.Change{Time: at, Row: a.row(l, listing, at.Unix()), Ending: ending})
			}
		}
	}
	return changes
}

// retires reports whether the family leaves the state once upstream stops reporting it.
func (l *Limit) retires() bool { return l.Family != turn.Codex && l.Block == nil }

// due gives the next time at which the account changes with no record.
func (a *Account) due() time.Time {
	var times []time.Time
	blocked := false
	for _, l := range a.Limits {
		if l.Block != nil {
			at, _ := l.Block.deadline()
			times, blocked = append(times, at), true
		} else if l.retires() {
			times = append(times, l.ObservedAt.Add(Horizon))
		}
	}
	if !blocked {
		times = append(times, a.SeenAt.Add(forgetAfter))
	}
	return slices.MinFunc(times, time.Time.Compare)
}
