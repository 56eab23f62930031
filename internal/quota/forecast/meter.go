package forecast

import "cmp"

const (
	// sameReset is how far two readings of one reset time can differ.
	sameReset = 2 * minute
	// jitter is how many points the readings of concurrent turns can lag.
	jitter = 5
	// staleFor is how long after a rise a lower reading with the same reset is taken to be late.
	staleFor = 10 * minute
	// bigStep is a rise in which the rounding of the first reading does not matter.
	bigStep = 5
)

// meter follows one window of one account, and sets its readings against the
// work that the account did.
type meter struct {
	Kind    string `json:"kind"`
	Seconds int64  `json:"seconds"`
	// Absent marks a window that the account's latest reading lacked.
	Absent bool `json:"absent,omitzero"`
	// Cycles is never empty. The last is the current one.
	Cycles  []cycle        `json:"cycles"`
	Samples packed[sample] `json:"samples,omitempty"`
	// Open is the sample that is being taken, and Loose the work since its end.
	Open  sample `json:"open,omitzero"`
	Loose work   `json:"loose,omitzero"`
	Fill  fill   `json:"fill,omitzero"`

	// sums holds what Samples gave for one calendar.
	sums    evidence
	sumsFor *calendar
	// fillsAt is when the latest run of the model filled the window, or 0.
	fillsAt int64
}

// cycle is a window from its first use to its reset.
type cycle struct {
	// From is when it was first seen, and Base how much was used then.
	From int64   `json:"from"`
	Base float64 `json:"base,omitzero"`
	// Used is its highest reading, so that one out of order adds nothing.
	Used    float64 `json:"used,omitzero"`
	ResetAt int64   `json:"reset_at,omitzero"`
	// EndedAt is set if upstream reset it early.
	EndedAt int64 `json:"ended_at,omitzero"`
}

// sample is the work between two rises of the reading. A whole percent is exact
// only at the moment when it changes. A sample ends at the first rise in a later
// hour, so its ends do not depend on when the run began.
type sample struct {
	From, To uint32
	Work     work
	Points   float32
}

func (m *meter) current() *cycle { return &m.Cycles[len(m.Cycles)-1] }

func (c *cycle) over(now int64) bool { return c.ResetAt != 0 && c.ResetAt <= now }

func (c *cycle) end() int64 { return cmp.Or(c.EndedAt, c.ResetAt, never) }

// continuedBy reports whether a reading is of this cycle.
func (c *cycle) continuedBy(used float64, resetAt int64) bool {
	moved := resetAt != 0 && c.ResetAt != 0 && max(resetAt-c.ResetAt, c.ResetAt-resetAt) > sameReset
	return !moved && used >= c.Used-jitter
}

// renew starts a cycle if the current one is over.
func (m *meter) renew(now int64) {
	if m.current().over(now) {
		m.begin(cycle{From: now}, now)
	}
}

func (m *meter) begin(c cycle, now int64) {
	m.closeSample(now)
	if n := len(m.Cycles); n > 0 && m.current().Used == 0 {
		m.Cycles = m.Cycles[:n-1]
	}
	m.Cycles = append(m.Cycles, c)
	m.Loose, m.Fill = work{}, fill{From: now, Base: c.Used}
	if c.Used == 0 { // nothing is rounded yet
		m.Open.To = m.Open.From
	}
}

func (m *meter) closeSample(now int64) {
	if m.Open.Points > 0 {
		m.Samples, m.sumsFor = append(m.Samples, m.Open), nil
	}
	m.Open = sample{From: uint32(now)}
}

func (m *meter) spend(now int64, w work, by *source) {
	m.renew(now)
	if m.current().Used < 100 { // past that, credits pay
		m.Loose.add(w)
		m.Fill.add(w, by)
	}
}

func (m *meter) read(now int64, used float64, resetAt int64) {
	if resetAt != 0 && resetAt <= now { // a turn in flight tells of the cycle before
		return
	}
	used = min(max(used, 0), 100)
	m.renew(now)
	n := len(m.Cycles)
	switch c := m.current(); {
	case used < c.Used && c.continuedBy(c.Used, resetAt) && now-int64(m.Open.To) < staleFor:
		// It is older than the reading before it.
	case n > 1 && !m.Cycles[n-2].over(now) && !c.continuedBy(used, resetAt) && m.Cycles[n-2].continuedBy(used, resetAt):
		// What looked like an early reset was a stale reading, or another limit's.
		former := m.Cycles[n-2]
		former.Used, former.EndedAt = max(former.Used, used), 0
		m.Cycles, m.Open = m.Cycles[:n-2], sample{}
		m.begin(former, now)
	case c.Used == 0 || c.continuedBy(used, resetAt): // an unused window's reset slides
		if resetAt != 0 {
			c.ResetAt = resetAt
		}
		if used > c.Used {
			m.rise(now, used-c.Used)
			c.Used = used
		}
	default:
		if now < c.ResetAt-sameReset {
			c.EndedAt = now
		}
		m.begin(cycle{From: now, Base: used, Used: used, ResetAt: resetAt}, now)
	}
}

func (m *meter) rise(now int64, points float64) {
	exact := m.Open.To != 0 || points >= bigStep
	if exact {
		m.Open.Work.add(m.Loose)
		m.Open.Points += float32(points)
	}
	m.Loose, m.Open.To = work{}, uint32(now)
	if !exact || int64(m.Open.From)/hour != now/hour {
		m.closeSample(now)
		m.Open.To = uint32(now)
	}
}

// forget keeps the samples and the ended cycles that a span of time and a count allow.
func (m *meter) forget(before int64, samples, cycles int) {
	for len(m.Samples) > samples || len(m.Samples) > 0 && int64(m.Samples[0].From) < before {
		m.Samples, m.sumsFor = m.Samples[1:], nil
	}
	for len(m.Cycles) > cycles || len(m.Cycles) > 1 && m.Cycles[1].From < before {
		m.Cycles = m.Cycles[1:]
	}
}
