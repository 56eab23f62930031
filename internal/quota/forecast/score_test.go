package forecast_test

import (
	"fmt"
	"math"
	"slices"

	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// The forecasts that are compared.
const (
	ours = iota
	naive
)

// guess is what both forecasts said on one minute; 0 is silence.
type guess struct {
	now int64
	at  [2]int64
}

// score counts minutes, for each forecast.
type score struct {
	events, due         int
	missed              [2]int
	alarms, falseAlarms [2]int
	// errors has the minutes on which both spoke, as shares of the true wait.
	errors [2][]float64
}

// add judges a guess. The event came at actual, or never if that is 0. A warning
// was due within lead of it, and came reports whether an alarm came true.
func (s *score) add(g guess, actual, lead int64, came func(at int64) bool) {
	due := actual != 0 && actual-g.now <= lead
	if due {
		s.due++
	}
	for i, at := range g.at {
		switch {
		case at != 0:
			s.alarms[i]++
			if !came(at) {
				s.falseAlarms[i]++
			}
		case due:
			s.missed[i]++
		}
		if actual != 0 && g.at[ours] != 0 && g.at[naive] != 0 {
			s.errors[i] = append(s.errors[i], math.Abs(float64(at-actual))/float64(actual-g.now))
		}
	}
}

// figures are percentages, and NaN where nothing was counted.
type figures struct{ medianError, missed, falseAlarms float64 }

func (s *score) figures(i int) figures {
	f := figures{math.NaN(), 100 * float64(s.missed[i]) / float64(s.due), 100 * float64(s.falseAlarms[i]) / float64(s.alarms[i])}
	if n := len(s.errors[i]); n > 0 {
		slices.Sort(s.errors[i])
		f.medianError = 100 * s.errors[i][n/2]
	}
	return f
}

func (s *score) String() string {
	a, b := s.figures(ours), s.figures(naive)
	return fmt.Sprintf("%d | %.0f / %.0f | %.0f / %.0f | %.0f / %.0f | %d / %d", s.events,
		a.medianError, b.medianError, a.missed, b.missed, a.falseAlarms, b.falseAlarms,
		s.alarms[ours]*step/3600, s.alarms[naive]*step/3600)
}

// cycle is one window from its start to its reset.
type cycle struct {
	resetAt int64
	guesses []guess
}

// judge holds each heartbeat's forecasts until later ones show the outcome.
// What is still open when the input ends is not counted.
type judge struct {
	// scores has a score for each kind of window, and one for "pool".
	scores map[string]*score
	cycles map[[3]string]*cycle
	pool   []guess
	// shortest is the length of the pool's shortest window, in seconds.
	shortest int64
}

func newJudge(scores map[string]*score) *judge {
	return &judge{scores: scores, cycles: map[[3]string]*cycle{}, shortest: math.MaxInt64}
}

func (j *judge) score(name string) *score {
	if j.scores[name] == nil {
		j.scores[name] = &score{}
	}
	return j.scores[name]
}

// step is how often forecasts are judged, in seconds. Outcomes are known to the minute.
const step = 600

func (j *judge) beat(s *pool.Snapshot) {
	now := s.Time.Unix()
	for i := range s.Rows {
		if r := &s.Rows[i]; r.Family == turn.Codex {
			for _, w := range r.Windows {
				j.window(r, w, now)
			}
		}
	}
	if s.Totals.Available > 0 && now%step == 0 {
		j.pool = append(j.pool, guess{now, [2]int64{s.Totals.ExhaustsAt, naivePool(s)}})
	} else if s.Totals.Available == 0 && len(j.pool) > 0 {
		j.score("pool").events++
		j.settlePool(now, now)
	}
}

func (j *judge) window(r *pool.Row, w pool.Window, now int64) {
	if w.Used == nil || w.Minutes == 0 {
		return
	}
	j.shortest = min(j.shortest, 60*w.Minutes)
	key, score := [3]string{r.Account, r.Seat, w.Kind}, j.score(w.Kind)
	if j.cycles[key] == nil {
		j.cycles[key] = &cycle{}
	}
	c := j.cycles[key]
	settle := func(filledAt int64) {
		for _, g := range c.guesses {
			score.add(g, filledAt, 60*w.Minutes/5, func(int64) bool { return filledAt != 0 })
		}
		*c = cycle{resetAt: w.ResetAt}
	}
	if w.ResetAt > c.resetAt+60 {
		settle(0)
	}
	switch filled := *w.Used >= 100 || r.Block != nil && r.Block.Window == w.Name; {
	case filled && len(c.guesses) > 0:
		score.events++
		settle(now)
	case !filled && r.Available() && now%step == 0:
		c.guesses = append(c.guesses, guess{now, [2]int64{w.ExhaustsAt, naiveWindow(w, now)}})
	}
}

// settlePool judges the pool's guesses at end, when it ran dry at dryAt or, if
// that is 0, the input ended. An alarm has twice its wait and 15 minutes to come true.
func (j *judge) settlePool(dryAt, end int64) {
	for _, g := range j.pool {
		deadline := func(at int64) int64 { return 2*at - g.now + 15*60 }
		if dryAt != 0 || deadline(max(g.at[ours], g.at[naive])) <= end {
			j.score("pool").add(g, dryAt, j.shortest/5, func(at int64) bool { return dryAt != 0 && dryAt <= deadline(at) })
		}
	}
	j.pool = nil
}

// naivePace is the average since the window began, in points a second.
func naivePace(w pool.Window, now int64) float64 {
	if w.Used == nil {
		return 0
	}
	return *w.Used / float64(max(now-(w.ResetAt-60*w.Minutes), 1))
}

func naiveWindow(w pool.Window, now int64) int64 {
	if pace := naivePace(w, now); pace > 0 {
		if wait := (100 - *w.Used) / pace; wait < float64(w.ResetAt-now) {
			return now + int64(wait)
		}
	}
	return 0
}

// naivePool divides the free accounts' room by their naive paces, each in the
// window that fills first. It speaks if none of these resets sooner, and no account returns.
func naivePool(s *pool.Snapshot) int64 {
	now, next := s.Time.Unix(), s.Totals.NextResetAt
	var room, pace float64
	for i := range s.Rows {
		r := &s.Rows[i]
		if r.Family != turn.Codex || !r.Available() {
			continue
		}
		first, left, rate := int64(0), 100.0, 0.0
		for _, w := range r.Windows {
			if p := naivePace(w, now); p > 0 && (100-*w.Used)*rate < left*p {
				first, left, rate = w.ResetAt, 100-*w.Used, p
			}
		}
		room, pace = room+left, pace+rate
		if first != 0 && (next == 0 || first < next) {
			next = first
		}
	}
	if wait := room / pace; wait < float64(next-now) {
		return now + int64(wait)
	}
	return 0
}
