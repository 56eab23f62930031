package quota

import (
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/timing"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// poll applies a polled reading. It lacks upstream's word, so room in a window
// proves nothing. It is no evidence for a block either: a repeat must change
// nothing but the age, since a source may leave repeats out.
func (l *Limit) poll(t *turn.Turn, r *turn.Reading, now int64) transition {
	if t.Time.Before(l.ReadAt) || t.Time.Before(l.freeAt(t.Input)) {
		return transition{}
	}
	l.Polled, l.ObservedAt = true, timing.Later(l.ObservedAt, t.Time)
	l.readWindows(t, r)
	l.expireWindows(now)
	l.Reached = l.Reached && l.nearlyFull() != nil

	b, credits := l.Block, l.creditsOf(t)
	bought, news := gained(l.Credits, credits), b.predates(t.Time, t.Input)
	if news || !bought { // a gain that cannot count yet is left to the next reading
		l.readCredits(credits)
	}
	switch full := l.fullPolledWindow(); {
	case b == nil:
	case b.Reason == pool.ReasonAuth && news, bought && news:
		return l.succeed(t.Time, t)
	case b.Reason != pool.ReasonAuth && full != nil:
		if full.ResetAt > b.Until+tolerance || l.renewedSince(b) && !near(full.ResetAt, b.Until) {
			b.Until, b.Window = full.ResetAt, full.name()
		}
		b.Doubtful = false
	case news && l.renewedSince(b):
		return l.succeed(t.Time, t)
	}
	return transition{}
}

// fullPolledWindow gives the full window that blocks a polled limit with no refusal, or nil.
func (l *Limit) fullPolledWindow() *Window {
	if !l.Polled || l.hasCredits() {
		return nil
	}
	return l.lastFull(func(w *Window) bool { return !w.Served })
}

// blockIfFull starts the block that the polled windows call for.
func (l *Limit) blockIfFull(t *turn.Turn, now int64) transition {
	w := l.fullPolledWindow()
	// A block can end a few seconds before its window does.
	if l.Block != nil || w == nil || len(l.Past) > 0 && near(w.ResetAt, l.Past[len(l.Past)-1].To) && near(w.ResetAt, l.FreeAt.Unix()) {
		return transition{}
	}
	return l.block(evidence{at: t.Time, input: t.Input, reason: pool.ReasonQuota, end: w.ResetAt, window: w.name()}, now)
}

// Renewal is the end of a window's cycle.
type Renewal struct {
	Window string    `json:"window"`
	At     time.Time `json:"at"`
	// Due is the reset that the cycle had.
	Due int64 `json:"due,omitzero"`
	// Relief marks one that could end a refusal: of a nearly full window, or before its time.
	Relief bool `json:"relief,omitzero"`
}

// renew notes that w's cycle is over, as known at a time.
func (l *Limit) renew(w *Window, at time.Time) {
	if w.used() == 0 { // an unused window's reset slides
		return
	}
	r := Renewal{Window: w.name(), At: at, Due: w.ResetAt, Relief: w.used() >= nearlyFull || at.Unix() < w.ResetAt-tolerance}
	l.Renewals = slices.DeleteFunc(l.Renewals, func(old Renewal) bool { return old.Window == r.Window || at.Sub(old.At) > Horizon })
	l.Renewals = append(l.Renewals[max(0, len(l.Renewals)-maxRenewals):], r)
}

const maxRenewals = 8

// renewedSince reports whether the window that blocks has begun anew since the last evidence.
func (l *Limit) renewedSince(b *Block) bool {
	return slices.ContainsFunc(l.Renewals, func(r Renewal) bool {
		return r.At.After(b.EvidenceAt) && (r.Window == b.Window || b.Window == "" && r.Relief)
	})
}
