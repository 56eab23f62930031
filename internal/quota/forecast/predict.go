package forecast

import (
	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

const (
	// Horizon is how far a forecast looks, at most.
	Horizon = week
	// minWatch keeps one burst from being a pace.
	minWatch = 10 * minute
	// reach is how many times further a forecast may look than it has watched.
	reach = 8
	// The pool's alarm has to hold with this share of the demand too, in twice the time.
	margin = 0.92
	// The share is lower for an hour of the week, past today, that has not been seen yet: it may be a day off.
	unseenMargin, today = 0.65, 8 * hour
	// A window's own pace overrules the model if it needs only this share of the time to its reset.
	clearPace = 0.5
)

// Annotate fills in a snapshot's sizes and forecasts.
func (m *Model) Annotate(s *pool.Snapshot) {
	now := s.Time.Unix()
	var modelled int64
	s.Totals.ExhaustsAt, modelled = m.predict(now, Horizon, true)
	c := m.calendar(now)
	for i := range s.Rows {
		r := &s.Rows[i]
		for j := range r.Windows {
			w := &r.Windows[j]
			if r.Available() && w.Used != nil {
				w.ExhaustsAt = c.fillsAt(now, *w.Used, w.ResetAt-w.Minutes*minute, w.ResetAt)
			}
			meter := m.meterOf(r, w.Kind)
			if meter == nil {
				continue
			}
			w.SizeUSD = meter.evidence(c).sizeUSD()
			switch {
			case r.Available() && meter.fillsAt != 0 && meter.fillsAt < w.ResetAt:
				w.ExhaustsAt = max(meter.fillsAt, now+1)
			case w.ExhaustsAt < modelled && float64(w.ExhaustsAt-now) > clearPace*float64(w.ResetAt-now):
				w.ExhaustsAt = 0
			}
		}
	}
}

func (m *Model) meterOf(r *pool.Row, kind string) *meter {
	if a := m.find(r.Account, r.Seat); a != nil && r.Family == turn.Codex {
		return a.meter(kind)
	}
	return nil
}

// fillsAt gives when a window fills if it goes on taking the share of the
// pool's demand that it has taken since its start, or 0 unless that is before its reset.
func (c *calendar) fillsAt(now int64, used float64, start, resetAt int64) int64 {
	if used < usablePoints || used >= 100 || now-start < minWatch || resetAt <= now {
		return 0
	}
	past := c.expected(now) - c.expected(start)
	goal := c.expected(now) + past*(100-used)/used
	if c.expected(resetAt) <= goal {
		return 0
	}
	for low := now; resetAt-low > 1; {
		if middle := (low + resetAt) / 2; c.expected(middle) < goal {
			low = middle
		} else {
			resetAt = middle
		}
	}
	return resetAt
}

// ExhaustsAt gives when no account would be available, if that is within some
// seconds. It gives 0 if none is now, or there is too little evidence.
func (m *Model) ExhaustsAt(now, within int64) int64 {
	at, _ := m.predict(now, within, false)
	return at
}

// predict also gives up to when sizes and demand were known, or 0. With windows
// set, it runs that far in any case, and leaves in each meter when it filled.
func (m *Model) predict(now, within int64, windows bool) (emptyAt, horizon int64) {
	for _, a := range m.Accounts {
		for _, w := range a.Meters {
			w.fillsAt = 0
		}
	}
	if len(m.Accounts) == 0 || m.EmptySince != 0 {
		return 0, 0
	}
	c := m.calendar(now)
	start := m.Demand.start(c.from)
	p := m.supply(now, func(w *meter) float64 {
		e := w.evidence(c)
		return e.size(usablePoints) * (1 - e.outside()) // outside use leaves less for the pool
	})
	if p == nil || start == 0 || now-start < minWatch {
		return 0, 0
	}
	o, spare := c.outlook(&m.Demand, start, now), m.spare.copy(p)
	horizon = now + min(within, reach*(now-start))
	if emptyAt = p.emptyAt(now, horizon, o.rate, windows); emptyAt != 0 {
		lighter := func(at int64) float64 {
			if at-week < start && at-now > today {
				return unseenMargin * o.rate(at)
			}
			return margin * o.rate(at)
		}
		if spare.emptyAt(now, now+2*(emptyAt-now)+quarter, lighter, false) == 0 {
			return 0, horizon
		}
	}
	return emptyAt, horizon
}

// emptyAt runs the supply forward until it is first empty or, if whole is set,
// to the horizon. Steps are short at first, where minutes matter.
func (p supply) emptyAt(now, horizon int64, rate func(at int64) float64, whole bool) (first int64) {
	for from := now; from < horizon && (first == 0 || whole); {
		step := int64(hour)
		if from-now < 2*hour {
			step = quarter
		}
		to := (from/step + 1) * step
		if at, _ := p.drain(from, min(to, horizon), rate((from+to)/2)); at != 0 && first == 0 {
			first = max(at, now+1)
		}
		from = to
	}
	return first
}

// supply gives the accounts as they stand, or nil if no window has a size. It
// is valid until the next call.
func (m *Model) supply(now int64, sizeOf func(*meter) float64) supply {
	b := &m.buffer
	b.tanks, b.stocks = b.tanks[:0], b.stocks[:0]
	var known peers
	for _, a := range m.Accounts {
		for _, w := range a.Meters {
			size := sizeOf(w)
			if size > 0 && !w.Absent {
				known.add(a.Plan, w, size)
			}
			b.tanks = append(b.tanks, tank{size: size, seconds: w.Seconds})
		}
	}
	if known == nil {
		return nil
	}
	rest := b.tanks
	for _, a := range m.Accounts {
		s := stock{tanks: rest[:0], endless: a.HasCredits}
		for i, w := range a.Meters {
			t, c := rest[i], w.current()
			if t.size == 0 {
				t.size = known.size(a.Plan, w.Kind)
			}
			if t.left = t.size; c.Used > 0 && !c.over(now) {
				t.left, t.resetAt = t.size*roomLeft(c.Used), c.ResetAt
				t.fills = &w.fillsAt
			}
			if t.size > 0 && !w.Absent {
				s.tanks = append(s.tanks, t)
			}
		}
		if rest = rest[len(a.Meters):]; len(a.Meters) == 0 {
			s.tanks = known.unused(a.Plan)
		}
		if !a.Available() {
			if s.outUntil = a.ReturnsAt; s.outUntil == 0 {
				s.outUntil = never
			}
		}
		b.stocks = append(b.stocks, s)
	}
	return b.stocks
}

// roomLeft gives the share of a window that is left. A reading is rounded down.
func roomLeft(used float64) float64 { return max(99.5-used, 0) / 100 }
