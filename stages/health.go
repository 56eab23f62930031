package stages

import (
	"time"

	"github.com/quotalog/quotalog/internal/quota/forecast"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/pool"
)

const (
	// checkEvery is the step of the forecasts that decide whether the pool is
	// running dry. It is halved while that is about to change.
	checkEvery = 10 * time.Minute
	// A pool is running dry if it will be empty within dryWithin, and then stays
	// so while that is within dryStaysWithin.
	dryWithin, dryStaysWithin = 6 * time.Hour, 8 * time.Hour
)

// damping is how long a condition has to hold before it starts, and to fail before it ends.
type damping struct{ start, end time.Duration }

var (
	lowDamping = damping{5 * time.Minute, 15 * time.Minute}
	dryDamping = damping{15 * time.Minute, 30 * time.Minute}
)

var healthState = state.Declare[health]("health", 1)

// health is the pool's state. It is checked at instants that the input alone
// decides, once log time has passed them, so that all of an instant's shifts count.
type health struct {
	State pool.Health `json:"state,omitzero"`
	Since time.Time   `json:"since,omitzero"`
	Low   latch       `json:"low,omitzero"`
	Dry   latch       `json:"dry,omitzero"`
	// Failed counts the requests that found no account in this state.
	Failed int64 `json:"failed,omitzero"`
	// Checked is the time of the last check, and Due that of the next, if there is one.
	Checked time.Time `json:"checked,omitzero"`
	Due     time.Time `json:"due,omitzero"`
}

// latch is a damped condition.
type latch struct {
	On bool `json:"on,omitzero"`
	// Flips is when On changes, unless the condition returns before then.
	Flips time.Time `json:"flips,omitzero"`
}

func (l *latch) set(holds bool, now time.Time, d damping) {
	switch {
	case holds == l.On:
		l.Flips = time.Time{}
	case l.Flips.IsZero() && holds:
		l.Flips = now.Add(d.start)
	case l.Flips.IsZero():
		l.Flips = now.Add(d.end)
	case !now.Before(l.Flips):
		*l = latch{On: holds}
	}
}

func (h *health) checkBy(t time.Time) {
	if t.IsZero() {
		return
	}
	if t.Before(h.Checked) {
		t = h.Checked
	}
	if h.Due.IsZero() || t.Before(h.Due) {
		h.Due = t
	}
}

func (h *health) step() time.Duration {
	if h.Dry.Flips.IsZero() {
		return checkEvery
	}
	return checkEvery / 2
}

// checkAfter plans the first regular check after a time.
func (h *health) checkAfter(t time.Time) { h.checkBy(t.Truncate(h.step()).Add(h.step())) }

func isLow(t pool.Totals) bool { return 3*t.Available <= t.Accounts }

// check looks at the pool as it stands at Due, and gives the change, if there is one.
func (h *health) check(m *forecast.Model) *pool.HealthChange {
	now, totals := h.Due, m.Totals()
	dry := func(within time.Duration) bool { return m.ExhaustsAt(now.Unix(), int64(within.Seconds())) != 0 }
	switch {
	case totals.Available == 0:
		h.Low, h.Dry = latch{}, latch{}
	case h.State == pool.Empty: // it says at once how far the pool has recovered
		h.Low.On, h.Dry.On = isLow(totals), dry(dryWithin)
	default:
		h.Low.set(isLow(totals), now, lowDamping)
		if now.Truncate(h.step()).Equal(now) {
			h.Dry.set(h.Dry.On && dry(dryStaysWithin) || !h.Dry.On && dry(dryWithin), now, dryDamping)
		}
	}
	h.Checked, h.Due = now, time.Time{}
	h.checkBy(h.Low.Flips)
	if h.Dry != (latch{}) || m.Busy(now.Unix()) {
		h.checkAfter(now)
	}
	if totals.Accounts == 0 && (!m.Listed || h.State == "") {
		return nil // accounts that the logs no longer show may well be there
	}
	totals.State = stateOf(totals, h.Low.On, h.Dry.On)
	return h.enter(m, totals, now)
}

func stateOf(t pool.Totals, low, dry bool) pool.Health {
	switch {
	case t.Available == 0:
		return pool.Empty
	case dry:
		return pool.RunningDry
	case low:
		return pool.Low
	default:
		return pool.Healthy
	}
}

func (h *health) enter(m *forecast.Model, totals pool.Totals, now time.Time) *pool.HealthChange {
	if totals.State == h.State {
		return nil
	}
	c := &pool.HealthChange{Snapshot: pool.Snapshot{Time: now, Totals: totals, Listed: m.Listed}, Was: h.State}
	carried := min(m.RecentFailures(now.Unix()), h.Failed)
	if c.Was != "" {
		c.WasSeconds, c.FailedRequests = now.Unix()-h.Since.Unix(), h.Failed-carried
	}
	h.State, h.Since, h.Failed = totals.State, now, carried
	if c.Was == "" && h.State == pool.Healthy {
		return nil
	}
	c.Totals.ExhaustsAt = m.ExhaustsAt(now.Unix(), forecast.Horizon)
	return c
}
