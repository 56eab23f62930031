package quota

import (
	"slices"
	"time"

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
	// Reached is upstream's own word on the limit.
	Reached bool        `json:"reached,omitzero"`
	Block   *Block      `json:"block,omitzero"`
	Past    []pool.Span `json:"past,omitempty"`

	ObservedAt time.Time `json:"observed_at,omitzero"`
	// ReadAt is the time of the newest reading. Older ones change nothing.
	ReadAt time.Time `json:"read_at,omitzero"`
	// FreeAt is the latest time at which the limit is known to have been free.
	// Older evidence starts no block.
	FreeAt time.Time `json:"free_at,omitzero"`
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

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func isTrue(flag *bool) bool { return flag != nil && *flag }

func usable(c turn.Credits) bool {
	return isTrue(c.Unlimited) || isTrue(c.Has) && (c.Balance == nil || *c.Balance > 0)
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
func frees(r *turn.Reading, credits turn.Credits) bool {
	switch {
	case r.FromHeaders:
		return false
	case isTrue(r.Allowed), usable(credits):
		return true
	default:
		measured := r.Primary.Window != "" && r.Primary.UsedPercent != nil || r.Secondary.Window != "" && r.Secondary.UsedPercent != nil
		return !denies(r) && measured && !hasFullSlot(r)
	}
}

// read applies one reading.
func (l *Limit) read(t *turn.Turn, r *turn.Reading, now int64) transition {
	var credits turn.Credits
	if l.Family == turn.Codex {
		credits = t.Credits
	}
	start, free := startOf(t), frees(r, credits)
	late := t.Time.Before(l.ReadAt) || t.Time.Before(l.FreeAt) || l.Block != nil && t.Time.Before(l.Block.EvidenceAt)
	blocking := denies(r) && !free
	if late || !r.FromHeaders && l.outdates(t, blocking) {
		return transition{}
	}

	l.ReadAt, l.ObservedAt = t.Time, latest(l.ObservedAt, start)
	if r.ID != "" && l.Family != turn.Codex {
		l.ID = canonicalID(r.ID)
	}
	if credits != (turn.Credits{}) {
		l.Credits = credits
	}
	l.readWindows(r, t.Stamp())
	if !r.FromHeaders {
		l.Reached = denies(r) || isTrue(r.LimitReached)
	}
	l.expireWindows(now)

	switch outdated := hasFullSlot(r) && l.binding() == nil; {
	case free:
		return l.succeed(start, t.Time)
	case blocking && !usable(l.Credits) && !outdated:
		return l.block(evidence{at: t.Time, reason: pool.ReasonQuota, weak: true}, now)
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
	case l.Block != nil:
		return !l.Block.predates(startOf(t))
	default:
		return denial && len(l.Past) > 0 && t.Started.Unix() < l.Past[len(l.Past)-1].To && t.Started.Before(l.FreeAt)
	}
}

// complete applies a turn that ran to its end.
func (l *Limit) complete(t *turn.Turn) transition {
	if t.Started.IsZero() && l.Block == nil {
		l.ObservedAt = latest(l.ObservedAt, startOf(t))
	}
	if t.Started.IsZero() || !l.Block.predates(t.Started) {
		return transition{}
	}
	l.ObservedAt = latest(l.ObservedAt, t.Started)
	// With credits, a turn runs although the window is full.
	if l.Block != nil || t.Started.After(l.ReadAt) && !usable(l.Credits) {
		l.Reached = false
		l.dropWindows(func(w Window) bool { return w.full() })
	}
	return l.succeed(t.Started, t.Time)
}

// succeed notes that a request sent at start was accepted.
func (l *Limit) succeed(start, at time.Time) transition {
	l.FreeAt = latest(l.FreeAt, start)
	if l.Block == nil {
		return transition{}
	}
	return l.unblock(at, pool.EndEarly)
}
