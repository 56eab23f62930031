package forecast

import (
	"slices"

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
)

var margin = 1.0

// Annotate fills in a snapshot's sizes and forecasts.
func (m *Model) Annotate(s *pool.Snapshot) {
	now := s.Time.Unix()
	if len(m.Accounts) == 0 { // a state from before the model has only the rows
		m = &Model{}
		for _, r := range s.Rows {
			if r.Family == turn.Codex {
				m.Shift(&pool.Shift{Time: s.Time, Row: r})
			}
		}
	}
	c := m.calendar(now)
	for i := range s.Rows {
		r := &s.Rows[i]
		a := m.find(r.Account, r.Seat)
		for j := range r.Windows {
			w := &r.Windows[j]
			if r.Available() && w.Used != nil {
				w.ExhaustsAt = c.fillsAt(now, *w.Used, w.ResetAt-w.Minutes*minute, w.ResetAt)
			}
			if a != nil && r.Family == turn.Codex && a.meter(w.Kind) != nil {
				w.SizeUSD = a.meter(w.Kind).evidence(c).sizeUSD()
			}
		}
	}
	s.Totals.ExhaustsAt = m.ExhaustsAt(now, Horizon)
}

var windowFloor = 0.1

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
	if len(m.Accounts) == 0 || m.EmptySince != 0 {
		return 0
	}
	c := m.calendar(now)
	start := m.Demand.start(c.from)
	if start == 0 || now-start < minWatch {
		return m.exhaustsByPace(now, within)
	}
	p := m.supply(now, func(w *meter) float64 {
		e := w.evidence(c)
		return e.size(usablePoints) * (1 - e.outside()) // outside use leaves less for the pool
	})
	if p == nil {
		return m.exhaustsByPace(now, within)
	}
	o := c.outlook(&m.Demand, start, now)
	return p.emptyAt(now, now+min(within, reach*(now-start)), o.rate)
}

// emptyAt runs the supply forward. Steps are short at first, where minutes matter.
func (p supply) emptyAt(now, horizon int64, rate func(at int64) float64) int64 {
	for from := now; from < horizon; {
		step := int64(hour)
		if from-now < 2*hour {
			step = quarter
		}
		to := min((from/step+1)*step, horizon)
		if at, _ := p.drain(from, to, margin*rate((from+to)/2)); at != 0 {
			return max(at, now+1)
		}
		from = to
	}
	return 0
}

// supply gives the accounts as they stand, or nil if no window has a size. It
// is valid until the next call.
func (m *Model) supply(now int64, sizeOf func(*meter) float64) supply {
	m.tanks, m.stocks = m.tanks[:0], m.stocks[:0]
	var known peers
	for _, a := range m.Accounts {
		for _, w := range a.Meters {
			size := sizeOf(w)
			if size > 0 && !w.Absent {
				known.add(a.Plan, w, size)
			}
			m.tanks = append(m.tanks, tank{size: size, seconds: w.Seconds})
		}
	}
	if known == nil {
		return nil
	}
	rest := m.tanks
	for _, a := range m.Accounts {
		s := stock{tanks: rest[:0], endless: a.HasCredits}
		for i, w := range a.Meters {
			t, c := rest[i], w.current()
			if t.size == 0 {
				t.size = known.size(a.Plan, w.Kind)
			}
			if t.left = t.size; c.Used > 0 && !c.over(now) {
				t.left, t.resetAt = t.size*roomLeft(c.Used), c.ResetAt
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
		m.stocks = append(m.stocks, s)
	}
	return m.stocks
}

// roomLeft gives the share of a window that is left. A reading is rounded down.
func roomLeft(used float64) float64 { return max(99.5-used, 0) / 100 }

// exhaustsByPace is the forecast until sizes and demand are known. For each kind
// of window, it takes all to be of one size, and the demand to be the sum of their paces.
func (m *Model) exhaustsByPace(now, within int64) (soonest int64) {
	for kind, seconds := range usualSeconds {
		pace, points := 0.0, 0.0
		for _, a := range m.Accounts {
			if w := a.meter(kind); w != nil && w.current().ResetAt > now {
				c := w.current()
				pace += c.Used / float64(max(now-(c.ResetAt-w.Seconds), w.Seconds/10))
				points += c.Used
			}
		}
		if points < usablePoints {
			continue
		}
		p := m.supply(now, func(w *meter) float64 {
			if w.Kind == kind {
				return 100
			}
			return 0
		})
		if p == nil || slices.ContainsFunc(p, func(s stock) bool { return len(s.tanks) == 0 && s.outUntil <= now }) {
			continue
		}
		if at := p.emptyAt(now, now+min(within, seconds), func(int64) float64 { return pace }); at != 0 && (soonest == 0 || at < soonest) {
			soonest = at
		}
	}
	return soonest
}
