package quota

import (
	"cmp"
	"slices"
	"time"

	"github.com/quotalog/quotalog/stages/turn"
)

// A hold is codex-lb's answer to a 429. It tells the second of the 429 and an
// end, but not whether that was a refusal or a throttle, nor of which limit.

// shortestGuess is the least that codex-lb guesses, in seconds, for a 429 which says nothing of its end.
const shortestGuess = 30

// AtHold reports whether t's failure can be the 429 of the second refusedAt. A
// busy codex-lb sums an attempt up some seconds late, so its whole span counts.
func AtHold(refusedAt int64, t *turn.Turn) bool {
	spans := !t.Started.IsZero() && t.Started.Unix() <= refusedAt && t.Time.Unix() >= refusedAt && t.Time.Unix()-refusedAt <= tolerance
	return spans || aboutThen(refusedAt, t.Time)
}

// aboutThen allows for a hold that is noted some seconds after its 429.
func aboutThen(refusedAt int64, at time.Time) bool {
	return refusedAt != 0 && refusedAt-5 <= at.Unix() && at.Unix() <= refusedAt+2
}

// Maybe429 reports whether a failure can be one that codex-lb answers with a
// hold. A refusal on the bridge is summed up as a broken stream.
func Maybe429(f *turn.Failure) bool {
	return f.IsRefusal() || f.Class == turn.Throttle || f.Class == turn.Other && f.Witness != turn.Verbatim
}

// explainHold makes a refusal of the new 429 in t's Member, if a window explains
// it and nobody has told of it yet. t may bring a vaguer report of the same 429.
func (a *Account) explainHold(t *turn.Turn) {
	m := t.Member
	l, w := a.refusedWindow(m, t.Model)
	switch {
	case w == nil, t.Failure != nil && t.Failure.Class == turn.Throttle:
		return
	case t.Failure == nil && aboutThen(m.RefusedAt, a.Last429):
		if b := l.Block; b != nil && b.Doubtful {
			b.Until, b.Window, b.Doubtful = w.ResetAt, w.name(), false
		}
		return
	case t.Failure == nil:
		t.Failure, t.Behind, a.Inferred = &turn.Failure{}, t.Time.Sub(time.Unix(m.RefusedAt, 0)), true
	}
	f := t.Failure
	f.Witness, f.Doubtful, f.Family = turn.Outcome, false, cmp.Or(f.Family, l.Family)
	if !f.IsRefusal() {
		f.Class = turn.Quota
	}
	if near(w.ResetAt, m.HeldUntil) {
		f.ResetsAt = new(w.ResetAt)
	}
}

// echoesHold reports whether t is a second report of a refusal that a hold alone has shown.
func (a *Account) echoesHold(t *turn.Turn) bool {
	f := t.Failure
	if !a.Inferred || t.Member != nil || f.Witness == turn.Verbatim || !Maybe429(f) || !AtHold(a.Member.RefusedAt, t) {
		return false
	}
	a.Inferred = false
	return true
}

// refusedWindow gives the window that explains a hold, or nil.
func (a *Account) refusedWindow(m *turn.Member, model string) (*Limit, *Window) {
	if l, w := a.resettingAt(m.HeldUntil); w != nil {
		return l, w
	}
	if m.HeldUntil != 0 && m.HeldUntil-m.RefusedAt < shortestGuess { // a throttle's "try again in"
		return nil, nil
	}
	for _, l := range a.Limits {
		if w := l.nearlyFull(); w != nil && (model == "" || l.Family == a.modelFamily(model)) {
			return l, w
		}
	}
	return nil, nil
}

// resettingAt gives the fullest of the used windows that reset at about a time, or nil.
func (a *Account) resettingAt(end int64) (limit *Limit, window *Window) {
	for _, l := range a.Limits {
		for i := range l.Windows {
			if w := &l.Windows[i]; w.used() > 0 && near(w.ResetAt, end) && (window == nil || w.used() > window.used()) {
				limit, window = l, w
			}
		}
	}
	return limit, window
}

// benched reports whether codex-lb holds back an account that upstream has not
// blocked, for a cause that still stands.
func (a *Account) benched(now int64) bool {
	m := &a.Member
	if m.Standing != turn.Held || m.HeldUntil <= now || a.find(turn.Codex).Block != nil {
		return false
	}
	// A hold until a window's reset is lifted at the first selection after a
	// newer reading, but only by the process that saw the 429.
	_, cause := a.resettingAt(m.HeldUntil)
	if cause != nil && a.LiftableAt != 0 && !a.HoldKept {
		return false
	}
	return !slices.ContainsFunc(a.Limits, func(l *Limit) bool {
		return slices.ContainsFunc(l.Renewals, func(r Renewal) bool {
			return r.At.Unix() > m.RefusedAt && (near(r.Due, m.HeldUntil) || cause == nil && m.RefusedAt != 0 && r.Relief)
		})
	})
}

// noteLiftable finds the first reading of codex after a hold.
func (p *Pool) noteLiftable(a *Account) {
	m := &a.Member
	if a.LiftableAt == 0 && m.Standing == turn.Held && m.RefusedAt != 0 && a.find(turn.Codex).ReadAt.Unix() > m.RefusedAt+1 {
		a.LiftableAt, p.noneLiftable = a.find(turn.Codex).ReadAt.Unix(), false
	}
}

// keepHolds notes the holds that codex-lb has left standing when it chose an account for t, or found none.
func (p *Pool) keepHolds(t *turn.Turn) {
	if p.noneLiftable {
		return
	}
	p.noneLiftable = true
	for _, a := range p.Accounts {
		if a.LiftableAt == 0 || a.Member.Standing != turn.Held {
			continue
		}
		p.noneLiftable = false
		chosen := t.Account == a.ID && t.Seat == a.Seat
		if cmp.Or(t.Started, t.Time).Unix() > a.LiftableAt && a.modelFamily(t.Model) == turn.Codex && a.HoldKept == chosen {
			a.HoldKept, p.summariesComplete = !chosen, false
		}
	}
}
