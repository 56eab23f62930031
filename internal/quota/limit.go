package quota

import (
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/timing"
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// Limit is the state of one family on one account.
type Limit struct {
	Family string `json:"family"`
	// ID is upstream's id of the family, where it has been given.
	ID      string       `json:"id,omitzero"`
	Windows []Window     `json:"windows,omitempty"`
	Credits turn.Credits `json:"credits,omitzero"`
	// CreditsFailed marks credits in spite of which the account was refused.
	CreditsFailed bool `json:"credits_failed,omitzero"`
	// Polled says that readings come with or without traffic.
	Polled bool `json:"polled,omitzero"`
	// Renewals has the latest of each window.
	Renewals []Renewal `json:"renewals,omitempty"`
	// Reached is upstream's own word on the limit.
	Reached bool        `json:"reached,omitzero"`
	Block   *Block      `json:"block,omitzero"`
	Past    []pool.Span `json:"past,omitempty"`

	ObservedAt time.Time `json:"observed_at,omitzero"`
	// ReadAt is the time of the newest reading. Older ones change nothing.
	ReadAt time.Time `json:"read_at,omitzero"`
	// FreeAt is when the last block ran out, and Successes when requests were last accepted.
	FreeAt    time.Time `json:"free_at,omitzero"`
	Successes sightings `json:"successes,omitempty"`
}

// freeAt gives the latest time, by an input's clock, at which the limit is known
// to have been free. Older evidence starts no block.
func (l *Limit) freeAt(input string) time.Time {
	return timing.Later(l.FreeAt, l.Successes.atLeast(input))
}

// inFlight is how long a turn is taken to have run when its request was not seen.
const inFlight = 30 * time.Second

// startOf gives the time that a reading or a completion speaks of.
func startOf(t *turn.Turn) time.Time {
	if t.Started.IsZero() {
		return t.Time.Add(-inFlight)
	}
	return t.Started
}

// denies reports whether a reading's flags say that requests are not allowed.
func denies(r *turn.Reading) bool {
	if r.Allowed != nil {
		return !*r.Allowed
	}
	return isTrue(r.LimitReached)
}

func hasFullSlot(r *turn.Reading) bool {
	slots := r.Slots()
	return slices.ContainsFunc(slots[:], func(s *turn.Slot) bool {
		return !s.Vacant() && s.UsedPercent != nil && *s.UsedPercent >= 100
	})
}

// frees reports whether a reading shows that the limit takes requests.
func (l *Limit) frees(r *turn.Reading, credits turn.Credits) bool {
	switch {
	case r.FromHeaders:
		return false
	case isTrue(r.Allowed), usable(credits) && (!l.CreditsFailed || l.Block == nil), gained(l.Credits, credits):
		return true
	default:
		measured := r.Primary.Window != "" && r.Primary.UsedPercent != nil || r.Secondary.Window != "" && r.Secondary.UsedPercent != nil
		return !denies(r) && measured && !hasFullSlot(r)
	}
}

// read applies a reading that came with a turn.
func (l *Limit) read(t *turn.Turn, r *turn.Reading, now int64) transition {
	credits := l.creditsOf(t)
	start, free := startOf(t), l.frees(r, credits)
	late := t.Time.Before(l.ReadAt) || t.Time.Before(l.freeAt(t.Input)) || l.Block != nil && t.Time.Before(l.Block.EvidenceAt)
	blocking := denies(r) && !free
	if late || !r.FromHeaders && l.outdates(t, blocking) {
		return transition{}
	}

	l.ObservedAt = timing.Later(l.ObservedAt, start)
	l.readCredits(credits)
	l.readWindows(t, r)
	if !r.FromHeaders {
		l.Reached = denies(r) || isTrue(r.LimitReached)
	}
	l.expireWindows(now)

	switch outdated := hasFullSlot(r) && l.binding() == nil; {
	case free:
		if l.Block != nil && l.Polled {
			l.serveFull(false)
		}
		return l.succeed(start, t)
	case blocking && !l.hasCredits() && !outdated:
		return l.block(evidence{at: t.Time, input: t.Input, reason: pool.ReasonQuota, weak: true}, now)
	default:
		return transition{}
	}
}

// outdates reports whether a reading's turn was in flight when the limit last
// changed, and so says nothing about it. With no request seen, a denial still counts.
func (l *Limit) outdates(t *turn.Turn, denial bool) bool {
	switch {
	case denial && t.Started.IsZero():
		return false
	case l.Block != nil && denial:
		return !t.Started.After(l.Block.EvidenceAt)
	case l.Block != nil:
		return !l.Block.predates(startOf(t), t.Input)
	default:
		return denial && len(l.Past) > 0 && t.Started.Unix() < l.Past[len(l.Past)-1].To && t.Started.Before(l.freeAt(t.Input))
	}
}

// complete applies a turn that ran to its end.
func (l *Limit) complete(t *turn.Turn) transition {
	if t.Started.IsZero() && l.Block == nil {
		l.ObservedAt = timing.Later(l.ObservedAt, startOf(t))
	}
	if t.Started.IsZero() || !l.Block.predates(t.Started, t.Input) {
		return transition{}
	}
	l.ObservedAt = timing.Later(l.ObservedAt, t.Started)
	// With credits, a turn runs although the window is full.
	if l.Block != nil || t.Started.After(l.ReadAt) && !usable(l.Credits) {
		if l.Reached = false; l.Polled {
			l.serveFull(true)
		} else {
			l.dropWindows(t.Time, (*Window).full)
		}
	}
	return l.succeed(t.Started, t)
}

// serveFull notes that upstream took a request in spite of the full windows.
// They are kept, since the next poll is likely to repeat them.
func (l *Limit) serveFull(disproved bool) {
	for i := range l.Windows {
		if w := &l.Windows[i]; w.full() && !usable(l.Credits) {
			w.Served, w.Disproved = true, disproved
		}
	}
}

// succeed notes that a request sent at start was accepted, as t shows.
func (l *Limit) succeed(start time.Time, t *turn.Turn) transition {
	l.Successes.note(t.Input, start)
	if l.Block == nil || l.Block.Pinned {
		return transition{}
	}
	l.CreditsFailed = false
	return l.unblock(timing.Later(t.Time, time.Unix(l.Block.Since, 0)), pool.EndEarly)
}
