package quota_test

import (
	"fmt"
	"math"
	"slices"

	"github.com/quotalog/quotalog/stages/pool"
	"github.com/quotalog/quotalog/stages/turn"
)

// The forecasts that are compared.
const (
	btOurs = iota
	btNaive
)

// btGuess is what both forecasts said on one minute; 0 is silence.
type btGuess struct {
	now int64
	at  [2]int64
}

// btScore counts minutes, for each forecast.
type btScore struct {
	events, due         int
	missed              [2]int
	alarms, falseAlarms [2]int
	// errors has the minutes on which both spoke, as shares of the true wait.
	errors [2][]float64
}

// add judges a guess. The event came at actual, or never if that is 0. A warning
// was due within lead of it, and came reports whether an alarm came true.
func (s *btScore) add(g btGuess, actual, lead int64, came func(at int64) bool) {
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
		if actual != 0 && g.at[btOurs] != 0 && g.at[btNaive] != 0 {
			s.errors[i] = append(s.errors[i], math.Abs(float64(at-actual))/float64(actual-g.now))
		}
	}
}

// btFigures are percentages, and NaN where nothing was counted.
type btFigures struct{ medianError, missed, falseAlarms float64 }

func (s *btScore) figures(i int) btFigures {
	f := btFigures{math.NaN(), 100 * float64(s.missed[i]) / float64(s.due), 100 * float64(s.falseAlarms[i]) / float64(s.alarms[i])}
	if n := len(s.errors[i]); n > 0 {
		slices.Sort(s.errors[i])
		f.medianError = 100 * s.errors[i][n/2]
	}
	return f
}

func (s *btScore) String() string {
	ours, naive := s.figures(btOurs), s.figures(btNaive)
	return fmt.Sprintf("%d | %.0f / %.0f | %.0f / %.0f | %.0f / %.0f | %d / %d", s.events,
		ours.medianError, naive.medianError, ours.missed, naive.missed, ours.falseAlarms, naive.falseAlarms,
		s.alarms[btOurs]/60, s.alarms[btNaive]/60)
}

// btCycle is one window from its start to its reset.
type btCycle struct {
	resetAt int64
	guesses []btGuess
}

// btJudge holds each heartbeat's forecasts until later ones show the outcome.
// What is still open when the input ends is not counted.
type btJudge struct {
	// scores has a score for each kind of window, and one for "pool".
	scores map[string]*btScore
	cycles map[[3]string]*btCycle
	pool   []btGuess
	// shortest is the length of the pool's shortest window, in seconds.
	shortest int64
}

func newBtJudge(scores map[string]*btScore) *btJudge {
	return &btJudge{scores: scores, cycles: map[[3]string]*btCycle{}, shortest: math.MaxInt64}
}

func (j *btJudge) score(name string) *btScore {
	if j.scores[name] == nil {
		j.scores[name] = &btScore{}
	}
	return j.scores[name]
}

func (j *btJudge) beat(s pool.Snapshot) error {
	now := s.Time.Unix()
	for i := range s.Rows {
		if r := &s.Rows[i]; r.Family == turn.Codex {
			for _, w := range r.Windows {
				j.window(r, w, now)
			}
		}
	}
	if s.Totals.Available > 0 {
		j.pool = append(j.pool, btGuess{now, [2]int64{s.Totals.ExhaustsAt, btNaivePool(&s)}})
	} else if len(j.pool) > 0 {
		j.score("pool").events++
		j.settlePool(now, now)
	}
	return nil
}

func (j *btJudge) window(r *pool.Row, w pool.Window, now int64) {
	if w.Used == nil || w.Minutes == 0 {
		return
	}
	j.shortest = min(j.shortest, 60*w.Minutes)
	key, score := [3]string{r.Account, r.Seat, w.Kind}, j.score(w.Kind)
	if j.cycles[key] == nil {
		j.cycles[key] = &btCycle{}
	}
	c := j.cycles[key]
	settle := func(filledAt int64) {
		for _, g := range c.guesses {
			score.add(g, filledAt, 60*w.Minutes/5, func(int64) bool { return filledAt != 0 })
		}
		*c = btCycle{resetAt: w.ResetAt}
	}
	if w.ResetAt > c.resetAt+60 {
		settle(0)
	}
	switch filled := *w.Used >= 100 || r.Block != nil && r.Block.Window == w.Name; {
	case filled && len(c.guesses) > 0:
		score.events++
		settle(now)
	case !filled && r.Available():
		c.guesses = append(c.guesses, btGuess{now, [2]int64{w.ExhaustsAt, btNaiveWindow(w, now)}})
	}
}

// settlePool judges the pool's guesses at end, when it ran dry at dryAt or, if
// that is 0, the input ended. An alarm has twice its wait and 15 minutes to come true.
func (j *btJudge) settlePool(dryAt, end int64) {
	for _, g := range j.pool {
		deadline := func(at int64) int64 { return 2*at - g.now + 15*60 }
		if dryAt != 0 || deadline(max(g.at[btOurs], g.at[btNaive])) <= end {
			j.score("pool").add(g, dryAt, j.shortest/5, func(at int64) bool { return dryAt != 0 && dryAt <= deadline(at) })
		}
	}
	j.pool = nil
}

// btNaivePace is the average since the window began, in points a second.
func btNaivePace(w pool.Window, now int64) float64 {
	if w.Used == nil {
		return 0
	}
	return *w.Used / float64(max(now-(w.ResetAt-60*w.Minutes), 1))
}

func btNaiveWindow(w pool.Window, now int64) int64 {
	if pace := btNaivePace(w, now); pace > 0 {
		if wait := (100 - *w.Used) / pace; wait < float64(w.ResetAt-now) {
			return now + int64(wait)
		}
	}
	return 0
}

// btNaivePool divides the free accounts' room by their naive paces, each in the
// window that fills first. It speaks if none of these resets sooner, and no account returns.
func btNaivePool(s *pool.Snapshot) int64 {
	now, next := s.Time.Unix(), s.Totals.NextResetAt
	var room, pace float64
	for i := range s.Rows {
		r := &s.Rows[i]
		if r.Family != turn.Codex || !r.Available() {
			continue
		}
		first, left, rate := int64(0), 100.0, 0.0
		for _, w := range r.Windows {
			if p := btNaivePace(w, now); p > 0 && (100-*w.Used)*rate < left*p {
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
