package quota

import "math"

// What a forecast needs, and how far it trusts it. docs/forecast.md has the backtest.
const (
	// A pace remembers about this share of its window's length.
	memoryShare = 0.2
	// Traffic has stopped after a silence of this share of the length. For a
	// week, that outlasts a night.
	silenceShare = 0.1
	// minPoints keeps the rounding of whole-percent readings from being a pace.
	minPoints = 4
	// minSpan, in seconds, keeps one burst from being a pace.
	minSpan = 600
	// reach is how many times further a forecast may look than it has watched.
	reach = 8
	// jitter is how many points the readings of concurrent turns can lag.
	jitter = 5
)

// fading is a sum whose terms lose weight exponentially with age.
type fading float64

// after gives the sum some seconds later, with amount spread evenly over them.
func (f fading) after(seconds int64, amount, memory float64) fading {
	if seconds <= 0 {
		return f + fading(amount)
	}
	age := float64(seconds) / memory
	lost := -math.Expm1(-age)
	return fading(float64(f)*(1-lost) + amount*lost/age)
}

// watch is the time from a first reading to the latest, in Unix seconds.
type watch struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// rate turns a sum, faded up to now, into an amount a second.
func (w watch) rate(sum fading, now int64, memory float64) float64 {
	return float64(sum) / (-memory * math.Expm1(-float64(now-w.From)/memory))
}

// horizon gives the time up to which the watch supports a forecast about a
// window of this length, or 0 if it is too short or traffic has stopped.
func (w watch) horizon(now, length int64) int64 {
	span, silence := w.To-w.From, now-w.To
	if span < minSpan || silence > span || float64(silence) > silenceShare*float64(length) {
		return 0
	}
	return w.To + reach*span
}

// pace is how fast a window has been filling in its current cycle.
type pace struct {
	watch
	// ResetAt tells one cycle from the next.
	ResetAt int64 `json:"reset_at,omitzero"`
	// Peak is the highest reading, so that one out of order adds nothing.
	Peak   float64 `json:"peak,omitzero"`
	Points fading  `json:"points,omitzero"`
}

func (w *Window) memory() float64 { return memoryShare * float64(w.seconds()) }

// notePace takes in the reading that w has just been updated with. It gives the
// points gained since the one before, and whether the two can be compared.
func (w *Window) notePace() (gain float64, ok bool) {
	p, used := &w.Pace, min(max(w.used(), 0), 100)
	if p.From == 0 || used < p.Peak-jitter || p.ResetAt != w.ResetAt && !near(p.ResetAt, w.ResetAt) {
		*p = pace{watch: watch{w.ReadAt, w.ReadAt}, ResetAt: w.ResetAt, Peak: used}
		return 0, false
	}
	// Just after a reset, a turn in flight can still report the old cycle.
	if ok = p.Peak < 100 && w.ReadAt-p.From > int64(inFlight.Seconds()); ok {
		gain = max(used-p.Peak, 0)
	}
	p.Points = p.Points.after(w.ReadAt-p.To, gain, w.memory())
	p.To, p.Peak = w.ReadAt, max(p.Peak, used)
	return gain, ok
}

// exhaustsAt gives when the window fills at its recent pace, or 0 if that is
// not before its reset or there is too little evidence.
func (w *Window) exhaustsAt(now int64) int64 {
	p := &w.Pace
	horizon := min(w.ResetAt, p.horizon(now, w.seconds()))
	if horizon <= now || p.Peak >= 100 || p.Points < minPoints {
		return 0
	}
	rate := p.rate(p.Points.after(now-p.To, 0, w.memory()), now, w.memory())
	return before(horizon, now, (100-p.Peak)/rate)
}

// before gives the time that lies wait seconds from now, or 0 unless that is before horizon.
func before(horizon, now int64, wait float64) int64 {
	if wait = math.Ceil(wait); wait < float64(horizon-now) {
		return now + int64(wait)
	}
	return 0
}
